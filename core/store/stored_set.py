"""The description of a set in the workspace."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import msgspec
import pandas as pd

from ..cases.accounting import Accounting, Skipped, skipped_frame
from ..cases.privacy import SMALL_SET
from ..cases.random_parts import RandomPart
from ..files import write_whole
from ..home import Home
from ..intake.inventory import Other, Scan, inventory, with_reports
from ..intake.pacs.query import Query
from ..intake.scan import Seen
from ..intake.source import Reading, Source
from .format_2 import with_causes, with_todays_ranges

COPIES, STAMPS, OTHERS = "files", "stamps.msgpack", "others.msgpack"
_QUOTED = "\0"


def path_text(path: Path) -> str:
    """JSON holds only Unicode, and a file's name need not be. No real path starts with the mark."""
    raw = os.fsencode(path)
    return str(path) if raw.decode(errors="replace") == str(path) else _QUOTED + quote(raw)


def path_from(text: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(text[1:])) if text.startswith(_QUOTED) else text)


@dataclass(frozen=True)
class StoredLabels:
    """One addition of labels. Its file lies in the set's folder, and is deleted with it."""

    file: str
    digest: str
    source: str
    arrived: datetime
    id: str = ""
    """Of the import, which may reach several sets."""
    cases: int = 0
    withdrawn: datetime | None = None


@dataclass(frozen=True)
class StoredTable:
    """A table that took the place of the one that a set came with."""

    file: str
    digest: str
    after_labels: int = 0
    """How many additions of labels came before it. Its own labels are later than those."""


@dataclass(frozen=True)
class StoredArrival:
    """DICOM objects that joined a set: all that one pull fetched, or reports that came after their images."""

    file: str
    digest: str
    reports: int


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
    labels: list[StoredLabels] = field(default_factory=list)
    more_tables: list[str] = field(default_factory=list)
    """Joined to `table`."""
    replacements: list[StoredTable] = field(default_factory=list)
    """Oldest first. The last one is in use."""
    has_images: bool = True
    settled: bool = True
    """As for `Source`. Only a set of format 2 lacks the field."""
    query: Query | None = None
    """For a set that is pulled from a PACS. Its arrivals are all of it."""
    plan: str = ""
    """The ID of the plan that pulled it, as one month."""
    arrivals: list[StoredArrival] = field(default_factory=list)
    part: RandomPart | None = None
    """For a subset of random patients."""
    sampled_images: int = 0
    """For a set of results, of which only some have images."""

    @property
    def tables(self) -> list[Path]:
        return [path_from(table) for table in (self.table, *self.more_tables) if table]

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


def withdrawn_imports(sets: Iterable[StoredSet]) -> set[str]:
    return {each.id for stored in sets for each in stored.labels if each.withdrawn}


def load_source(home: Home, stored: StoredSet, folder: Path) -> Source:
    """What was read from disk when it was added, from the set's own `folder`."""
    table = stored.replacements[-1].file if stored.replacements else "cells.parquet"
    return Source(
        stored.name,
        home,
        folder / path_from(stored.folder),
        inventory(arrived(stored, folder, Seen)) if stored.query else _stored_scan(home, stored, folder),
        pd.read_parquet(folder / table) if stored.table_name else None,
        stored.table_name,
        stored.synthetic,
        settled=stored.settled,
        sampled=bool(stored.query and stored.query.sample < 1),
        pulled=bool(stored.query),
    )


def arrived[Object](stored: StoredSet, folder: Path, kind: type[Object]) -> list[Object]:
    return [each for arrival in stored.arrivals for each in unpacked(folder / arrival.file, kind)]


def unpacked[Object](path: Path, kind: type[Object]) -> list[Object]:
    return msgspec.msgpack.decode(path.read_bytes(), type=list[kind])  # type: ignore[valid-type]


def _stored_scan(home: Home, stored: StoredSet, folder: Path) -> Scan:
    records, headers, skipped = (
        pd.read_parquet(folder / f"{n}.parquet") for n in ("images", "headers", "skipped")
    )
    scan = Scan(
        with_todays_ranges(home, folder / path_from(stored.folder), records),
        headers.reindex(records.index),
        [Skipped(*row) for row in with_causes(skipped).itertuples(index=False)],
        stored.system_files,
        unpacked(folder / OTHERS, Other) if (folder / OTHERS).exists() else [],
    )
    return with_reports(scan, arrived(stored, folder, Other))


def save_source(source: Source, folder: Path) -> None:
    tables = {
        "images": source.scan.records,
        "headers": source.scan.headers,
        "skipped": skipped_frame(source.scan.skipped),
        "cells": source.cells,
    }
    for name, table in tables.items():
        if table is not None:
            write_whole(folder / f"{name}.parquet", table.to_parquet())
    if source.scan.others:
        write_whole(folder / OTHERS, msgspec.msgpack.encode(source.scan.others))
