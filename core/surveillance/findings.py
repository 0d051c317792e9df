"""What people conclude about an alarm. The product writes none of it."""

from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..files import now
from ..store.trail import latest_values
from ..store.workspace import Workspace
from ..wording import listing
from .finding import FINDING_FIELDS, Finding, FindingChanged
from .status import read_status


class ConflictError(InputError):
    """Someone else changed the same field first."""


def list_findings(workspace: Workspace) -> list[Finding]:
    """Newest first."""
    with workspace.reading() as connection:
        return list(latest_values(connection, FindingChanged).values())[::-1]


def find_finding(workspace: Workspace, finding_id: str) -> Finding:
    for finding in list_findings(workspace):
        if finding.id == finding_id:
            return finding
    raise InputError(f"There is no finding '{finding_id}'. The history lists those there are.")


def edit_finding(
    workspace: Workspace, seen: Finding, values: dict[str, Any], *, close: bool | None = None
) -> Finding:
    """Apply the fields that differ from `seen`, the finding as its editor last saw it.

    Edits by others to other fields are kept. An edit by another to the same field is never overwritten.
    """
    values = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
    edits = {name: value for name, value in values.items() if value != getattr(seen, name)}
    with workspace.changing(FindingChanged) as change:
        connection = change.connection
        current = latest_values(connection, FindingChanged)[seen.id]
        theirs = [
            name
            for name in FINDING_FIELDS
            if getattr(current, name) not in (getattr(seen, name), values.get(name))
        ]
        # Closing vouches for every field, so it must have seen them all.
        if clashes := [name for name in theirs if name in edits or close]:
            said = listing(
                f"{FINDING_FIELDS[name].lower()} to '{getattr(current, name)}'" for name in clashes
            )
            raise ConflictError(
                f"Meanwhile someone else set the {said}. Nothing of yours is saved yet: check it, and save again."
            )
        if current.closed and close is not False:
            raise InputError("This finding is closed. Reopen it to change it.")
        changed, action = replace(current, **edits), "Edited"
        if close:
            if lacking := [
                title.lower()
                for name, title in FINDING_FIELDS.items()
                if name != "due" and not getattr(changed, name)
            ]:
                raise InputError(f"To close the finding, fill in: {'; '.join(lacking)}.")
            looks = sum(
                look.plan_version == current.plan_version
                for _, look in read_status(connection, current.plan).looks
            )
            changed, action = (
                replace(changed, closed=now(), closed_by=workspace.actor.name, closed_after_look=looks),
                "Closed",
            )
        elif close is False:
            changed, action = replace(changed, closed=None, closed_by="", closed_after_look=0), "Reopened"
        if changed != current:
            change.append(FindingChanged(changed.id, f"{action} the finding {changed.title}", changed))
    return changed
