"""Add an image set to the workspace: from a folder, an archive, an upload or MedMNIST."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from .. import progress
from ..cases.accounting import Skipped
from ..errors import InputError
from ..files import digest_of, new_id, now
from ..home import Home, Scratch
from ..intake import medmnist
from ..intake.archives import ARCHIVE_SUFFIXES, Entry, unpack, write_entry
from ..intake.assembly import Reading, Source, assemble
from ..intake.copies.stripping import strip_copies
from ..intake.listing import is_within
from ..intake.opening import content_root, existing, read_source, source_name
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
    table: Path | None = None,
    roots: list[Path] | None = None,
    ask_later: bool = False,
) -> StoredSet:
    """A folder stays where it is; an archive is unpacked into the workspace.

    With `ask_later`, a set whose table raises a question is kept, so that the user can answer it.
    """
    workspace.require(SetChanged)
    for given in (path, table):
        if given and not is_within(given, roots):
            raise InputError(
                f"{given} is outside the folders that this server allows. Upload the files instead."
            )
    any_name, name = not name, name or source_name(path)
    with Scratch(workspace.home) as staging:
        if existing(path).is_dir():
            note_stamps(staging, stamps_of(path, table, roots))  # First, so that a change meanwhile shows.
            source = read_source(workspace.home, path, name=name, table=table, roots=roots)
        else:
            source = read_copies(workspace.home, staging, name, unpack(path, staging / COPIES), table)
        return keep(workspace, source, reading, staging, ask_later=ask_later, any_name=any_name, table=table)


def add_upload(workspace: Workspace, files: Iterable[Entry], table: Entry | None, *, name: str) -> StoredSet:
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
        table_path = None
        if table is not None:
            write_entry(table, incoming / "table")
            table_path = next((incoming / "table").iterdir())
        return keep(
            workspace,
            read_copies(workspace.home, staging, name, left_out, table_path),
            Reading(),
            staging,
            ask_later=True,
        )


def add_medmnist(workspace: Workspace, collection: str, size: int) -> StoredSet:
    workspace.require(SetChanged)
    with Scratch(workspace.home) as downloads:
        name = f"{medmnist.catalogue()[collection].title} {size}"
        return add_path(workspace, medmnist.download(collection, size, downloads), Reading(), name=name)


def read_copies(
    home: Home, staging: Path, name: str, left_out: list[Skipped], table: Path | None = None
) -> Source:
    """Read the workspace's own copies, and leave of them only usable images without identifying tags."""
    copies = staging / COPIES
    copies.mkdir(exist_ok=True)
    root = content_root(copies)
    source = read_source(home, root, name=name, table=table, left_out=[*left_out, *strip_copies(root, home)])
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
    table: Path | None = None,
) -> StoredSet:
    """Store the set, or return the one that already holds the same files, table and answers."""
    if not ask_later or source.scan.records.empty:
        assemble(source, reading)
    inside = source.folder.is_relative_to(staging.resolve())
    if inside:
        note_stamps(staging, stamps_of(source.folder, None))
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
        table=path_text(table.absolute()) if table and not inside else "",
    )
    stored = assessed(stored, lambda: assemble(source, reading))
    sets = Sets(workspace)
    with sets.lock:
        for other in sets.all():
            same = (other.content, other.folder, other.reading) == (stored.content, stored.folder, reading)
            if same and (any_name or other.name == stored.name) and _is_sound(sets, other, stored):
                return other
        stored = replace(stored, name=sets.free_name(stored.name))
        save_source(source, staging)
        sets.publish(stored, staging)
    return stored


def _is_sound(sets: Sets, other: StoredSet, new: StoredSet) -> bool:
    """Whether a stored set of the same content can stand for the new one."""
    return other.table == new.table and not (
        sets.fault_in_files(other) or change_in_files(sets.home, other, sets.folder(other), roots=[])
    )


def _content_hash(source: Source) -> str:
    tables = (source.scan.records[["file", "digest"]], source.scan.headers, source.cells)
    parts = [
        f"{list(table.columns)} {digest_of(pd.util.hash_pandas_object(table).to_numpy().data)}"
        for table in tables
        if table is not None and len(table.columns)
    ]
    return digest_of(f"{parts} {source.scan.skipped}".encode())
