"""The workspace's image sets. What was read from disk is kept; the rows are assembled from it on opening."""

import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import pandas as pd

from ..images.accounting import Accounting, Skipped, skipped_frame
from ..images.assembly import Reading, Source
from ..images.scan import Scan
from ..privacy import SMALL_SET
from ..workspace import write_whole
from .shelf import Shelf

COPIES = "files"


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

    @property
    def recorded_name(self) -> str:
        """For any text that the history keeps. A set that could not be counted may be one patient's."""
        return self.accounting.recorded(self.name) if self.accounting else SMALL_SET


SETS = Shelf("sets", "image set", StoredSet)


def publish_set(stored: StoredSet, staging: Path, source: Source | None) -> None:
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
    SETS.publish(stored, staging)


def load_source(stored: StoredSet) -> Source:
    folder = SETS.folder(stored)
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
    return set(pd.read_parquet(SETS.folder(stored) / "images.parquet", columns=["digest"])["digest"])


def remove_copies(stored: StoredSet) -> None:
    shutil.rmtree(SETS.folder(stored) / COPIES, ignore_errors=True)
