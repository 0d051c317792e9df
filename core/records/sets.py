"""The workspace's image sets. What was read from disk is kept; the rows are assembled from it on opening."""

import os
import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

import pandas as pd

from ..images.accounting import Accounting, Skipped, skipped_frame
from ..images.assembly import Reading, Source
from ..images.scan import Scan
from ..privacy import SMALL_SET
from ..workspace import write_whole
from .key import check_key
from .shelf import Damaged, Shelf

COPIES, STAMPS = "files", "stamps.msgpack"
_QUOTED = "\0"


def path_text(path: Path) -> str:
    """JSON holds only Unicode, and a file's name need not be. No real path starts with the mark."""
    raw = os.fsencode(path)
    return str(path) if raw.decode(errors="replace") == str(path) else _QUOTED + quote(raw)


def path_from(text: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(text[1:])) if text.startswith(_QUOTED) else text)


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
    table: str = ""
    """For a folder that is read in place: the path of a table that was given apart from it."""
    earlier_readings: list[Reading] = field(default_factory=list)
    """Oldest first. The trail gives a reading by its number, since a pattern or a header may name a patient."""

    @property
    def in_place(self) -> bool:
        return path_from(self.folder).is_absolute()

    @property
    def holds_copies(self) -> bool:
        return not (self.parent or self.in_place)

    @property
    def recorded_name(self) -> str:
        """For any text that the history keeps. A set that could not be counted may be one patient's."""
        return self.accounting.recorded(self.name) if self.accounting else SMALL_SET


class _Sets(Shelf[StoredSet]):
    place, noun, kind = "sets", "image set", StoredSet

    def recorded(self, item: StoredSet) -> dict[str, Any]:
        """Counts, flags and IDs. Until its patients are known, a set of any size may be one patient's."""
        named = item.recorded_name == item.name and not item.question
        return {
            "name": item.name if named else item.id,
            "parent": item.parent,
            "synthetic": item.synthetic,
            "accounting": item.accounting,
            "one_per_patient": item.reading.one_per_patient,
            "day_first": item.reading.day_first,
            "corrections": len(item.earlier_readings),
        }

    def sealed_files(self, folder: Path) -> list[Path]:
        """A copied image has its hash in images.parquet. An array of images has none there."""
        return [
            *folder.glob("*.parquet"),
            *(path for path in folder.glob(f"{COPIES}/**/*.npy") if path.is_file()),
        ]

    def is_whole(self, item: StoredSet) -> bool:
        try:
            return bool(item.parent or load_source(item))
        except (OSError, ValueError):
            return False


SETS = _Sets()


def publish_set(stored: StoredSet, staging: Path, source: Source | None) -> None:
    check_key()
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
    return Source(
        stored.name, folder / path_from(stored.folder), scan, cells, stored.table_name, stored.synthetic
    )


def digests_of(stored: StoredSet | Damaged) -> set[str] | None:
    """None if damage hides them."""
    if isinstance(stored, Damaged) or SETS.fault_in_files(stored):
        return None
    if stored.parent:
        return set()
    return set(pd.read_parquet(SETS.folder(stored) / "images.parquet", columns=["digest"])["digest"])


def remove_copies(stored: StoredSet | Damaged) -> None:
    shutil.rmtree(SETS.folder(stored) / COPIES, ignore_errors=True)
