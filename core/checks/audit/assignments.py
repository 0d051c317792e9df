"""A grader may read nothing of the workspace. What their own worklists need is opened here, on their behalf."""

from typing import NamedTuple

from ...errors import InputError
from ...store.actor import Right
from ...store.sets import Sets
from ...store.stored_set import withdrawn_imports
from ...store.workspace import NotAllowedError, Workspace
from .grading import Grading
from .stored import SEATS, Audits


class Assignment(NamedTuple):
    grading: Grading
    seat: str


def assignments_of(workspace: Workspace) -> list[Assignment]:
    """The open worklists that bear the actor's name."""
    workspace.need(Right.GRADE)
    audits = Audits(acting := workspace.for_upkeep())
    withdrawn = withdrawn_imports(Sets(acting).all())
    gradings = [
        Grading(audits, audit) for audit in audits.all() if audit.is_open and audit.id not in withdrawn
    ]
    return [
        Assignment(grading, seat)
        for grading in gradings
        for seat, sheet in grading.sheets().items()
        if workspace.actor.is_called(sheet.grader)
    ]


def grading_for(workspace: Workspace, audit_id: str, seat: str) -> Grading:
    """For grading on the screen, where a person who is signed in grades under their own name only."""
    workspace.need(Right.GRADE)
    if not workspace.may(Right.READ):
        for grading, own in assignments_of(workspace):
            if (grading.audit.id, own) == (audit_id, seat):
                return grading
        raise NotAllowedError(
            "That worklist is not assigned to you, or its round is over. Open your worklists."
        )
    audits = Audits(workspace)
    grading = Grading(audits, audits.find(audit_id))
    sheet = grading.sheets().get(seat) if grading.audit.is_open else None
    if workspace.actor.is_person and sheet and sheet.grader and not workspace.actor.is_called(sheet.grader):
        raise InputError(f"{sheet.grader} is the {SEATS[seat].lower()}, and only they can grade here.")
    return grading
