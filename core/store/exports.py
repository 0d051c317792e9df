"""Tables and images that leave the workspace. The trail says who took which, and holds nothing of them."""

from collections.abc import Callable

from ..files import new_id
from .actor import Right
from .trail import Event
from .workspace import Workspace


class Exported(Event[int | None]):
    """Its value is the size in bytes. A hash could confirm a guess at a deleted patient's data."""

    kind, right = "export", Right.EXPORT


def exported(workspace: Workspace, what: str, content: Callable[[], bytes]) -> bytes:
    """`what` finishes the sentence "Exported", and names no patient."""
    workspace.require(Exported)
    made = content()
    workspace.record(Exported(new_id(), f"Exported {what}", len(made)))
    return made
