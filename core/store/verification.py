"""Find what was edited, removed or reordered: records, and the stored files that results rest on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from ..errors import DamagedError
from ..wording import count, listing
from .anchors import code_in, record_with
from .attachments import Attachments
from .audits import SealedAudits
from .database import HEAD, Connection
from .detectors import Detectors
from .folders import SEALED_LATE, Folders
from .key import bring_key_up_to_date, key_fault
from .models import Models
from .row_seals import SEALED
from .seals import latest_records
from .set_files import altered_images
from .sets import SetChanged, Sets
from .trail import Entry, chained, entries, noted_head
from .workspace import Workspace

KINDS_OF_FOLDER: tuple[type[Folders[Any]], ...] = (Sets, Models, Detectors, SealedAudits, Attachments)
_NOUNS = [kind.event.kind for kind in KINDS_OF_FOLDER]


@dataclass(frozen=True)
class Verification:
    """Its texts go into the periodic report, so they name things by their IDs."""

    records: int
    latest_hash: str
    problems: list[str]
    limits: list[str]
    """What the check cannot vouch for."""
    matched: str = ""
    """What a code from a PDF showed, if it is in the trail."""


def check_workspace(workspace: Workspace) -> None:
    """Before any work: refuse a newer or damaged history, finish a migration, and clear up after a crash."""
    with workspace.folders_lock():
        for kind in KINDS_OF_FOLDER:
            kind(workspace).bring_up_to_date()
        noted_head(workspace.home)
        bring_key_up_to_date(workspace, in_use=bool(latest_records(workspace.home, SetChanged.kind)))
    workspace.home.sweep_scratch()


def verify(workspace: Workspace, anchor: str | None = None) -> Verification:
    """`anchor` is the code or the line at the foot of an issued PDF. It shows a trail that was rewritten whole."""
    code = None if anchor is None else code_in(anchor)
    try:
        check_workspace(workspace)
        in_files = list(_damaged_files(workspace))
        with workspace.reading() as connection:
            trail = entries(connection)
            problems = [*_broken_links(trail), *_broken_seals(connection, trail)]
            noted = noted_head(workspace.home)
    except DamagedError as error:
        return Verification(0, "", [str(error)], [])
    hashes = {entry.hash for entry in trail}
    if noted is None and trail:
        problems.append(
            f"The file {HEAD} is missing, so a trail that was cut short would not show. Verify with the hash from "
            "the latest PDF. The next change writes the file again, and notes that in the trail."
        )
    elif noted and noted[0] and noted[1] not in hashes:
        problems.append(
            f"Record {noted[0]}, once the latest, is gone or changed: the trail was cut short or rewritten."
        )
    if code and not (vouched := record_with(code, trail)):
        problems.append(
            "The given hash is not in the trail: it was rewritten, or the PDF is from another workspace."
        )
    matched = (
        f"The code matches record {vouched.number:,} of {vouched.happened:%Y-%m-%d}, so nothing up to it was rewritten."
        if code and vouched and not problems
        else ""
    )
    return Verification(
        len(trail), trail[-1].hash if trail else "", problems + in_files, _sealed_late(trail), matched
    )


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


def _damaged_files(workspace: Workspace) -> Iterator[str]:
    if fault := key_fault(workspace.home):
        yield fault
    for folders in (kind(workspace) for kind in KINDS_OF_FOLDER):
        faults = {damaged.id: damaged.fault for damaged in folders.damaged()}
        for item in folders.all():
            with folders.lock:  # Not all the while: others wait for it.
                if folders.look_up(item.id) != item:
                    continue
                fault = folders.fault_in_files(item)
                copies = (
                    folders.source(item)
                    if isinstance(folders, Sets) and item.holds_copies and not fault
                    else None
                )
            if copies and (altered := len(list(altered_images(copies)))) and folders.look_up(item.id):
                fault = f"{count(altered, 'copied image')} changed or went missing"
            faults[item.id] = fault
        for item_id, fault in faults.items():
            if fault:
                yield f"The {folders.noun} in {folders.place}/{item_id} is damaged: {fault}. {folders.remedy}"


def _sealed_late(trail: list[Entry]) -> list[str]:
    values = ((entry, msgspec.json.decode(entry.value)) for entry in trail if entry.kind in _NOUNS)
    late = [entry for entry, value in values if value and value.get(SEALED_LATE)]
    things = [count(number, noun) for noun, number in Counter(entry.kind for entry in late).items()]
    if not late:
        return []
    return [
        f"Stored before the trail held their seals: {listing(things)}. They are covered from "
        f"{late[-1].happened:%Y-%m-%d} (record {late[-1].number}); a change before then would not show."
    ]
