"""What people decide about the images in a triage queue. A decision belongs to the image, whichever run shows it."""

from collections.abc import Iterable, Mapping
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
    """Empty where a decision was cleared."""

    kind, right = "decision", Right.DECIDE


def decide(workspace: Workspace, run_id: str, pictures: Iterable[str], decision: str | None) -> None:
    """None clears their decisions. The trail keeps the earlier ones."""
    if decision not in (*DECISIONS, None):
        raise InputError(f"The decision must be one of {listing(DECISIONS)}, not '{decision}'.")
    action = f"{'Decided' if decision else 'Cleared the decision'} on an image of run {run_id}"
    with workspace.changing(DecisionMade) as change:
        for picture in pictures:
            change.append(DecisionMade(f"{run_id}/{picture}", action, decision or ""))


def decide_as_seen(
    workspace: Workspace, run_id: str, seen: Mapping[str, Decision | None], decision: str | None
) -> int:
    """For many at once, so it passes over any that someone has changed since they were `seen`. Returns how many."""
    current = decisions_on(workspace, seen)
    unchanged = [picture for picture, earlier in seen.items() if current.get(picture) == earlier]
    decide(workspace, run_id, unchanged, decision)
    return len(seen) - len(unchanged)


def decisions_on(workspace: Workspace, pictures: Iterable[str]) -> dict[str, Decision]:
    """The latest for each of these that has one."""
    with workspace.reading() as connection:
        made = events(connection, DecisionMade)
    latest = {entry.subject.partition("/")[2]: Decision(decision, entry.who) for entry, decision in made}
    return {picture: own for picture in pictures if (own := latest.get(picture)) and own.decision}
