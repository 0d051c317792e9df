"""Are a set's images and table still those that were read? Features are cached, so a run would not notice.

A file is read again only if its stamp differs from the one noted when it was last found unchanged.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from itertools import chain
from pathlib import Path

import msgspec

from .. import progress
from ..errors import InputError
from ..files import digest_of, write_whole
from ..home import Home
from ..intake.assembly import Source
from ..intake.listing import Listing, display_name, list_files
from ..intake.medmnist import scan_arrays
from ..intake.scan import is_document, scan_files
from ..intake.tables.cells import TABLE_SUFFIXES, read_cells
from ..parallel import in_order
from .seals import Stamp, stamp_of
from .stored_set import STAMPS, StoredSet, load_source, path_from

Stamps = dict[bytes, Stamp | None]
_TABLE = b""


def stamps_of(folder: Path, table: Path | None, roots: list[Path] | None = None) -> Stamps:
    files = list_files(folder, roots).files
    stamps = {os.fsencode(file): stamp_of(f"{folder}/{file}") for file in files}
    return stamps | {_TABLE: stamp_of(table) if table else None}


def note_stamps(set_folder: Path, stamps: Stamps) -> None:
    with suppress(OSError):  # They only save time.
        write_whole(set_folder / STAMPS, msgspec.msgpack.encode(stamps))


def change_in_files(home: Home, stored: StoredSet, own: Path, roots: list[Path] | None = None) -> str:
    """The first difference, in words that name the file. A folder that is gone has none: its features remain."""
    folder, noted = own / path_from(stored.folder), Stamps()
    with suppress(OSError, msgspec.DecodeError):
        noted = msgspec.msgpack.decode((own / STAMPS).read_bytes(), type=Stamps)
    if (stamps := stamps_of(folder, path_from(stored.table) if stored.table else None, roots)) == noted:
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

    own_table = next((path for path in stamps if display_name(os.fsdecode(path)) == stored.table_name), None)
    table = _TABLE if stored.table else own_table if stored.table_name else None
    # In format 2, the folder's table of that name may never have been the one that was read.
    if table is not None and table in touched and (stored.table or is_newer(table)):
        try:
            path = path_from(stored.table) if stored.table else source.folder / os.fsdecode(table)
            same = read_cells(path).equals(source.cells)
        except InputError:
            same = False
        if not same:
            yield f"its table {stored.table_name} was changed"
    files = [os.fsdecode(path) for path in touched if path != _TABLE]
    if (records["frame"] >= 0).any():
        again = (
            scan_arrays(source.folder, stored.name) if any(f.endswith(".npy") for f in files) else source.scan
        )
        if not (
            again.records["digest"].equals(records["digest"]) and again.headers.equals(source.scan.headers)
        ):
            yield "its arrays were changed"
        return
    known = {*records["file"], stored.table_name, *skipped}
    for name in map(display_name, files):
        is_table = "/" not in name and name.lower().endswith(TABLE_SUFFIXES) and table is None
        counts = is_table or not is_document(name.rpartition("/")[2])
        if counts and name not in known and skipped.isdisjoint(map(str, Path(name).parents)):
            yield f"{name} is new"
    retried = [file for file in files if display_name(file) in skipped and is_newer(os.fsencode(file))]
    usable = scan_files(source.home, source.folder, Listing(retried)).records
    yield from (
        f"{file} was changed" for file in usable.loc[~usable["digest"].isin(records["digest"]), "file"]
    )
