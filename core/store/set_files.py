"""Are a set's images and table still those that were read? Features are cached, so a run would not notice.

A file is read again only if its stamp differs from the one noted when it was last found unchanged.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC
from itertools import chain
from pathlib import Path

import msgspec

from .. import progress
from ..cases.accounting import SET_ASIDE
from ..errors import InputError
from ..files import digest_of, write_whole
from ..home import Home
from ..intake.listing import display_name, list_files
from ..intake.medmnist import scan_arrays
from ..intake.opening import read_tables, tables_at_the_top
from ..intake.scan import is_document, scan_files
from ..intake.source import Source
from ..parallel import in_order
from .seals import Stamp, stamp_of
from .stored_set import STAMPS, StoredSet, load_source, path_from

Stamps = dict[bytes, Stamp | None]


def stamps_of(folder: Path, tables: Sequence[Path] = (), roots: list[Path] | None = None) -> Stamps:
    files = list_files(folder, roots).files
    stamps = {os.fsencode(file): stamp_of(f"{folder}/{file}") for file in files}
    return stamps | {_table_key(number): stamp_of(table) for number, table in enumerate(tables)}


def _table_key(number: int) -> bytes:
    """For a table that was given apart from the folder. No file has such a name."""
    return b"\0" * number


def note_stamps(set_folder: Path, stamps: Stamps) -> None:
    with suppress(OSError):  # They only save time.
        write_whole(set_folder / STAMPS, msgspec.msgpack.encode(stamps))


def change_in_files(home: Home, stored: StoredSet, own: Path, roots: list[Path] | None = None) -> str:
    """The first difference, in words that name the file. A folder that is gone has none: its features remain."""
    folder, noted = own / path_from(stored.folder), Stamps()
    with suppress(OSError, msgspec.DecodeError):
        noted = msgspec.msgpack.decode((own / STAMPS).read_bytes(), type=Stamps)
    if (stamps := stamps_of(folder, stored.tables, roots)) == noted:
        return ""
    source = load_source(home, stored, own)
    paths, changes = set(source.scan.records["path"]), []
    if stored.holds_copies or any(stamp_of(folder / os.fsdecode(path)) for path in paths):
        changes.append(altered_images(source, {path for path in stamps if stamps[path] == noted.get(path)}))
    if stored.in_place:
        changes.append(_other_changes(stored, source, stamps, noted))
    change = next(chain(*changes), "")
    if not change and paths <= stamps.keys():
        note_stamps(own, stamps)
    return change


def altered_images(source: Source, unchanged: set[bytes] | None = None) -> Iterator[str]:
    records = source.scan.records
    suspects = records[~records["path"].isin(unchanged or ())]

    def fault(row: tuple[str, bytes, str]) -> str:
        file, path, digest = row
        try:
            return (
                ""
                if digest_of((source.folder / os.fsdecode(path)).read_bytes()) == digest
                else f"{file} was changed"
            )
        except OSError:
            return f"{file} is missing"

    rows = suspects.loc[suspects["frame"] < 0, ["file", "path", "digest"]]
    for done, found in enumerate(in_order(fault, rows.itertuples(index=False))):
        progress.report("Checking the images", done, len(rows))
        if found:
            yield found


def _other_changes(stored: StoredSet, source: Source, stamps: Stamps, noted: Stamps) -> Iterator[str]:
    """In the user's own folder: the table, new files, and skipped files that have become usable."""
    added = stored.created.replace(tzinfo=UTC).timestamp() * 1e9
    touched = [path for path, stamp in stamps.items() if stamp and stamp != noted.get(path)]
    records, skipped = source.scan.records, {entry.file for entry in source.scan.skipped}

    def is_newer(path: bytes) -> bool:
        return path in noted or (stamps[path] or (0, 0, 0))[2] > added

    at_the_top = tables_at_the_top(os.fsdecode(path) for path in stamps)
    names = stored.table_name.split(" + ")
    own = [file for file in at_the_top if display_name(file) in (stored.table_name, *names)]
    given = [_table_key(number) for number in range(len(stored.tables))]
    # In format 2, the folder's table of that name may never have been the one that was read.
    keys = given or [path for path in map(os.fsencode, own) if is_newer(path)]
    if not (stored.replacements or set(keys).isdisjoint(touched)):
        try:
            same = read_tables(stored.tables or [source.folder / file for file in own])[1].equals(
                source.cells
            )
        except InputError:
            same = False
        if not same:
            yield f"its table {stored.table_name} was changed"
    files = [os.fsdecode(path) for path in touched if path not in given]
    if (records["frame"] >= 0).any():
        again = (
            scan_arrays(source.folder, stored.name) if any(f.endswith(".npy") for f in files) else source.scan
        )
        if not (
            again.records["digest"].equals(records["digest"]) and again.headers.equals(source.scan.headers)
        ):
            yield "its arrays were changed"
        return
    known = {*records["file"], *map(display_name, own), *skipped}
    for name in map(display_name, files):
        is_table = not (given or stored.replacements) and _lists_cases(source.folder, name)
        if (
            (is_table or not is_document(name.rpartition("/")[2]))
            and name not in known
            and skipped.isdisjoint(map(str, Path(name).parents))
        ):
            yield f"{name} is new"
    doubtful = {entry.file for entry in source.scan.skipped if entry.kind not in SET_ASIDE}
    retried = [file for file in files if display_name(file) in doubtful and is_newer(os.fsencode(file))]
    read = {*records["digest"], *(each.seen.digest for each in source.scan.others)}
    for seen in scan_files(source.home, source.folder, retried):
        counts = (seen.facts and not seen.facts.blank) or (
            seen.header and seen.header.report and not stored.settled
        )
        if counts and seen.digest not in read:
            yield f"{seen.file} was changed"


def _lists_cases(folder: Path, name: str) -> bool:
    """Whether it is a table that would be read with the set. A note that is saved as CSV is none."""
    with suppress(InputError):
        return bool(tables_at_the_top([name]) and len(read_tables([folder / name])[1]))
    return False
