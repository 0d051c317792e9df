"""A record of the audit trail in words."""

from collections.abc import Iterator
from typing import Any

import msgspec

from ..wording import capitalised, spoken

_BOOKKEEPING = ("fingerprint", "created", "author", "closed_after_look", "accounting")


def what_changed(earlier: str, value: str) -> str:
    """Each field that differs between two JSON values, with what it was before."""
    before, after = msgspec.json.decode(earlier), msgspec.json.decode(value)
    return "" if before is None or after is None else "\n".join(_differences("", before, after))


def _differences(name: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            if key not in _BOOKKEEPING:
                yield from _differences(key, before.get(key), after.get(key))
    elif before != after:
        yield f"{capitalised(spoken(name)) or 'Value'}: {_shown(after)} (was {_shown(before)})"


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "empty"
        if value in (None, "", [])
        else ", ".join(map(str, value))
        if isinstance(value, list)
        else str(value)
    )
