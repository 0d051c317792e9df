"""Image sets on disk, a folder each. DuckDB keeps deleted text in its file, so their rows stay out of it."""

import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import msgspec
import pandas as pd
from filelock import FileLock

from ..errors import InputError
from ..images.accounting import Accounting, Skipped, skipped_frame
from ..images.assembly import Reading, Source
from ..images.scan import Scan
from ..workspace import Scratch, home, subfolder, write_whole

COPIES = "files"
_DESCRIPTION = "set.json"


@dataclass(frozen=True)
class StoredSet:
    id: str
    name: str
    created: datetime
    folder: str = ""
    """The user's own folder, or a path inside the set's folder where the workspace holds copies."""
    table_name: str = ""
    reading: Reading = field(default_factory=Reading)
    synthetic: bool = False
    system_files: int = 0
    content: str = ""
    """A hash of the files and the table, to recognise a source that is added again."""
    parent: str = ""
    where: dict[str, list[str]] = field(default_factory=dict)
    """For a subset: the groups of its parent that it takes."""
    accounting: Accounting | None = None
    question: str = ""
    """What the user must answer before the set can be tested."""


def sets_lock() -> FileLock:
    return FileLock(home() / "sets.lock", is_singleton=True)


def set_folder(set_id: str) -> Path:
    return subfolder("sets") / set_id


def list_sets() -> list[StoredSet]:
    """Oldest first."""
    with sets_lock():
        files = subfolder("sets").glob(f"*/{_DESCRIPTION}")
        found = [msgspec.json.decode(file.read_bytes(), type=StoredSet) for file in files]
    return sorted(found, key=lambda stored: stored.created)


def find_set(name_or_id: str) -> StoredSet:
    for stored in list_sets():
        if name_or_id in (stored.id, stored.name):
            return stored
    raise InputError(f"There is no image set '{name_or_id}'. It may have been deleted; choose another.")


def save_description(stored: StoredSet, folder: Path | None = None) -> None:
    write_whole((folder or set_folder(stored.id)) / _DESCRIPTION, msgspec.json.encode(stored))


def publish_set(stored: StoredSet, staging: Path, source: Source | None) -> None:
    """Move the finished folder into place in one step."""
    if source is not None:
        tables = {
            "images": source.scan.records,
            "headers": source.scan.headers,
            "skipped": skipped_frame(source.scan.skipped),
            "cells": source.cells,
        }
        for name, table in tables.items():
            if table is not None:
                write_whole(staging / f"{name}.parquet", table.to_parquet())
    save_description(stored, staging)
    staging.rename(set_folder(stored.id))


def load_source(stored: StoredSet) -> Source:
    folder = set_folder(stored.id)
    records, headers, skipped = (
        pd.read_parquet(folder / f"{n}.parquet") for n in ("images", "headers", "skipped")
    )
    cells = pd.read_parquet(folder / "cells.parquet") if stored.table_name else None
    entries = [Skipped(*row) for row in skipped.itertuples(index=False)]
    scan = Scan(records, headers.reindex(records.index), entries, stored.system_files)
    return Source(stored.name, folder / stored.folder, scan, cells, stored.table_name, stored.synthetic)


def digests_of(stored: StoredSet) -> set[str]:
    if stored.parent:
        return set()
    return set(pd.read_parquet(set_folder(stored.id) / "images.parquet", columns=["digest"])["digest"])


def remove_set(stored: StoredSet) -> None:
    with Scratch() as bin_folder:  # Moved first, so that a crash leaves no half of a set.
        shutil.move(set_folder(stored.id), bin_folder)
