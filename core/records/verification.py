"""Find records that were edited, removed or reordered."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from .database import Connection, transaction
from .runs import SEALED
from .trail import Entry, chained, entries, noted_head


@dataclass(frozen=True)
class Verification:
    records: int
    latest_hash: str
    problems: list[str]


def verify(anchor: str | None = None) -> Verification:
    """`anchor` is a hash from an issued PDF. It shows a trail that was rewritten whole."""
    with transaction() as connection:
        trail = entries(connection)
        problems = [*_broken_links(trail), *_broken_seals(connection, trail)]
        number, noted = noted_head()
    hashes = {entry.hash for entry in trail}
    if number and noted not in hashes:
        problems.append(
            f"Record {number}, once the latest, is gone or changed: the trail was cut short or rewritten."
        )
    if anchor and "".join(anchor.lower().split()) not in hashes:
        problems.append(
            "The given hash is not in the trail: it was rewritten, or the PDF is from another workspace."
        )
    return Verification(len(trail), trail[-1].hash if trail else "", problems)


def _broken_links(trail: list[Entry]) -> Iterator[str]:
    number, previous = 0, ""
    for entry in trail:
        if entry.number != number + 1:
            yield f"Record {entry.number} follows record {number}: records were removed or repeated."
        elif chained(entry, previous) != entry.hash:
            yield f"Record {entry.number} does not match its hash: it was edited or moved."
        number, previous = entry.number, entry.hash


def _broken_seals(connection: Connection, trail: list[Entry]) -> Iterator[str]:
    for kind, query in SEALED.items():
        stored = dict(connection.execute(query, [None]).fetchall())
        for entry in (entry for entry in trail if entry.kind == kind):
            if entry.subject not in stored:
                yield f"The {kind} {entry.subject} of record {entry.number} was removed."
            elif msgspec.json.encode(stored.pop(entry.subject)).decode() != entry.value:
                yield f"The {kind} {entry.subject} of record {entry.number} was edited."
        yield from (f"The {kind} {subject} is not in the trail." for subject in stored)
