"""What people decide about the images in a triage queue."""

from dataclasses import dataclass

from ...errors import InputError
from ...store.actor import Right
from ...store.trail import Event, events
from ...store.workspace import Workspace
from ...wording import listing
from .result import DECISIONS


@dataclass(frozen=True)
class Decision:
    decision: str
    who: str


class DecisionMade(Event[str]):
    kind, right = "decision", Right.DECIDE


def decide(workspace: Workspace, run_id: str, picture: str, decision: str) -> None:
    if decision not in DECISIONS:
        raise InputError(f"The decision must be one of {listing(DECISIONS)}, not '{decision}'.")
    workspace.record(DecisionMade(f"{run_id}/{picture}", f"Decided on an image of run {run_id}", decision))


def decisions_of(workspace: Workspace, run_id: str) -> dict[str, Decision]:
    """The latest for each picture."""
    with workspace.reading() as connection:
        made = events(connection, DecisionMade, f"{run_id}/")
    return {entry.subject.partition("/")[2]: Decision(decision, entry.who) for entry, decision in made}


def latest_decisions(workspace: Workspace) -> dict[str, str]:
    """For each picture, under whichever run."""
    with workspace.reading() as connection:
        return {
            entry.subject.partition("/")[2]: decision for entry, decision in events(connection, DecisionMade)
        }
