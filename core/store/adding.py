"""Add an image set to the workspace: from a folder, an archive, an upload or MedMNIST."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from .. import progress
from ..cases.accounting import Skipped
from ..errors import InputError
from ..files import digest_of, new_id, now
from ..home import Home, Scratch
from ..intake import medmnist
from ..intake.archives import ARCHIVE_SUFFIXES, Entry, unpack, write_entry
from ..intake.assembly import assemble
from ..intake.copies.stripping import strip_copies
from ..intake.listing import is_within
from ..intake.opening import (
    content_root,
    existing,
    is_table,
    read_source,
    source_name,
    source_of_tables,
    with_checked_items,
)
from ..intake.source import Reading, Source
from .set_files import change_in_files, note_stamps, stamps_of
from .sets import SetChanged, Sets, assessed
from .stored_set import COPIES, StoredSet, path_text, save_source
from .workspace import Workspace


def add_path(
    workspace: Workspace,
    path: Path,
    reading: Reading,
    *,
    name: str = "",
    tables: Sequence[Path] = (),
    roots: list[Path] | None = None,
    ask_later: bool = False,
    equivalents: Collection[str] = (),
    usual_items: Mapping[str, str] | None = None,
) -> StoredSet:
    """A folder of images stays where it is. An archive is unpacked into the workspace, and a table alone is copied.

    With `ask_later`, a set whose table raises a question is kept, so that the user can answer it. `equivalents` are
    the IDs of sets that will do for one of the same content, wherever their files lie. `usual_items` are those of
    a plan, for a reading that names none.
    """
    workspace.require(SetChanged)
    for given in (path, *tables):
        if not is_within(given, roots):
            raise InputError(
                f"{given} is outside the folders that this server allows. Upload the files instead."
            )
    any_name, home = not name, workspace.home
    with Scratch(home) as staging:
        if is_table(path):
            source = source_of_tables(home, [path, *tables], name)
        elif existing(path).is_dir():
            note_stamps(staging, stamps_of(path, tables, roots))  # First, so that a change meanwhile shows.
            source = read_source(home, path, name=name or source_name(path), tables=tables, roots=roots)
        else:
            source = read_copies(
                home, staging, name or source_name(path), unpack(path, staging / COPIES), tables
            )
        reading = with_checked_items(source, reading, usual_items or {})
        return keep(
            workspace,
            source,
            reading,
            staging,
            ask_later=ask_later,
            any_name=any_name,
            tables=tables,
            equivalents=equivalents,
        )


def add_upload(
    workspace: Workspace, files: Iterable[Entry], tables: Iterable[Entry] = (), *, name: str
) -> StoredSet:
    workspace.require(SetChanged)
    with Scratch(workspace.home) as staging, Scratch(workspace.home) as incoming:
        files, copies = list(files), staging / COPIES
        archives = [
            entry
            for entry in files
            if "/" not in entry.name and entry.name.lower().endswith(ARCHIVE_SUFFIXES)
        ]
        left_out = []
        for done, entry in enumerate(files):
            progress.report("Saving the upload", done, len(files))
            left_out += write_entry(entry, incoming if entry in archives else copies)
        for archive in sorted(incoming.iterdir()):
            left_out += unpack(archive, copies if len(archives) == 1 else copies / archive.name.split(".")[0])
        source = read_copies(workspace.home, staging, name, left_out, saved_tables(tables, incoming))
        return keep(workspace, source, Reading(), staging, ask_later=True)


def saved_tables(uploads: Iterable[Entry], folder: Path) -> list[Path]:
    """Each in a folder of its own, as two may have one name."""
    for number, upload in enumerate(uploads):
        write_entry(upload, folder / f"table {number:03}")
    return sorted(folder.glob("table */*"))


def add_medmnist(workspace: Workspace, collection: str, size: int) -> StoredSet:
    workspace.require(SetChanged)
    with Scratch(workspace.home) as downloads:
        name = f"{medmnist.catalogue()[collection].title} {size}"
        return add_path(workspace, medmnist.download(collection, size, downloads), Reading(), name=name)


def read_copies(
    home: Home, staging: Path, name: str, left_out: list[Skipped], tables: Sequence[Path] = ()
) -> Source:
    """Read the workspace's own copies, and leave of them only usable images without identifying tags."""
    copies = staging / COPIES
    copies.mkdir(exist_ok=True)
    root = content_root(copies)
    source = read_source(
        home, root, name=name, tables=tables, left_out=[*left_out, *strip_copies(root, home)]
    )
    used = {source.folder / os.fsdecode(path) for path in source.scan.records["path"].unique()}
    for path in list(copies.resolve().rglob("*")):
        if path.is_file() and path not in used:
            path.unlink()
    return source


def keep(
    workspace: Workspace,
    source: Source,
    reading: Reading,
    staging: Path,
    *,
    ask_later: bool = False,
    any_name: bool = False,
    tables: Sequence[Path] = (),
    equivalents: Collection[str] = (),
) -> StoredSet:
    """Store the set, or return the one that already holds the same files, table and answers."""
    if not source.has_images:  # The stored cells are all of it.
        (staging / COPIES).mkdir(exist_ok=True)
        source = replace(source, folder=(staging / COPIES).resolve())
    assembled = cache(lambda: assemble(source, reading))
    if not ask_later or (source.has_images and source.scan.records.empty):
        assembled()
    inside = source.folder.is_relative_to(staging.resolve())
    if inside:
        note_stamps(staging, stamps_of(source.folder))
    paths = [path_text(table.absolute()) for table in tables if not inside]
    stored = StoredSet(
        id=new_id(),
        name=source.name,
        created=now(),
        folder=path_text(source.folder.relative_to(staging.resolve()) if inside else source.folder),
        table_name=source.table_name,
        reading=reading,
        synthetic=source.synthetic,
        system_files=source.scan.system_files,
        content=_content_hash(source),
        table="".join(paths[:1]),
        more_tables=paths[1:],
        has_images=source.has_images,
        settled=False,
    )
    stored = assessed(stored, assembled)
    sets = Sets(workspace)
    with sets.lock:
        for other in sets.all():
            if other.id in equivalents and (other.content, other.reading) == (stored.content, reading):
                return other
            same = (other.content, other.folder, other.reading) == (stored.content, stored.folder, reading)
            if same and (any_name or other.name == stored.name) and _is_sound(sets, other, stored):
                return other
        stored = replace(stored, name=sets.free_name(stored.name))
        save_source(source, staging)
        sets.publish(stored, staging)
    return stored


def _is_sound(sets: Sets, other: StoredSet, new: StoredSet) -> bool:
    """Whether a stored set of the same content can stand for the new one."""
    return other.tables == new.tables and not (
        sets.fault_in_files(other) or change_in_files(sets.home, other, sets.folder(other), roots=[])
    )


def _content_hash(source: Source) -> str:
    tables = (source.scan.records[["file", "digest"]], source.scan.headers, source.cells)
    parts = [
        f"{list(table.columns)} {digest_of(pd.util.hash_pandas_object(table).to_numpy().data)}"
        for table in tables
        if table is not None and len(table.columns)
    ]
    reports = "".join(each.seen.digest for each in source.scan.others)
    return digest_of(f"{parts} {source.scan.skipped}{reports}".encode())


def uploaded_table(home: Home, uploads: Iterable[Entry]) -> Source:
    with Scratch(home) as incoming:
        return source_of_tables(home, saved_tables(uploads, incoming))
