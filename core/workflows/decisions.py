"""What people decide about the images in a triage queue."""

from dataclasses import dataclass

import msgspec

from ..errors import InputError
from ..plans import DECISIONS
from ..records.trail import append, changing, read_trail
from ..wording import listing


@dataclass(frozen=True)
class Decision:
    decision: str
    who: str


def decide(run_id: str, picture: str, decision: str) -> None:
    if decision not in DECISIONS:
        raise InputError(f"The decision must be one of {listing(DECISIONS)}, not '{decision}'.")
    with changing() as connection:
        append(
            connection, "decision", f"{run_id}/{picture}", f"Decided on an image of run {run_id}", decision
        )


def decisions_of(run_id: str) -> dict[str, Decision]:
    """The latest for each picture."""
    return {
        entry.subject.partition("/")[2]: Decision(msgspec.json.decode(entry.value), entry.who)
        for entry in read_trail("decision", f"{run_id}/")
    }
