"""Options that travel together are declared once, as the fields of a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The same command for Typer, in which each parameter that is a dataclass has become its fields."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {
        name: p.annotation for name, p in signature.parameters.items() if is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def spread(**given: Any) -> None:
        built = {
            name: group(**{field: given.pop(field) for field in fields[name]})
            for name, group in groups.items()
        }
        command(**given, **built)

    own = [parameter for name, parameter in signature.parameters.items() if name not in groups]
    parameters = [*own, *(field for each in fields.values() for field in each.values())]
    spread.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread
