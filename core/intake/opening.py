"""From a folder, an archive or a MedMNIST file to an ImageSet, and from tables to cases."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pandas as pd

from ..cases.accounting import Skipped
from ..cases.cases import Cases
from ..cases.image_set import ImageSet, images_of
from ..cases.merging import Combine
from ..cases.report_items import checked_meanings, settled_meanings
from ..errors import InputError
from ..home import Home, Scratch
from .archives import unpack
from .assembly import assemble
from .dicom.items import listed_items
from .inventory import Scan, directory, inventory, records_frame
from .listing import display_name, is_litter, list_files
from .medmnist import holds_arrays, scan_arrays
from .scan import scan_files
from .source import Reading, Source
from .tables.cells import TABLE_SUFFIXES, cells_of, read_cells
from .tables.joining import joined_tables

# A folder that holds this file is the product's own synthetic data, and is called that wherever it shows.
SYNTHETIC_MARK = "SYNTHETIC.txt"

type GivenTable = str | os.PathLike[str] | pd.DataFrame


def open_images(
    source: str | os.PathLike[str],
    table: str | os.PathLike[str] | None = None,
    patient: str | None = None,
    one_per_patient: bool = False,
    *,
    patient_pattern: str | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    combine: Combine = "highest",
    items: Mapping[str, str] | None = None,
) -> ImageSet:
    """Read a folder, a ZIP or tar archive, or a MedMNIST `.npz` file.

    Args:
        table: a CSV, TSV or Excel file; by default those at the top of the source, joined.
        patient: the column that identifies patients, if its header does not say so.
        one_per_patient: states that every image whose patient is not given is of a different patient.
        patient_pattern: where the patient stands in each path, such as "{patient}_*" or "{patient}/*".
        columns: header to meaning, such as {"DR level": "label"}.
        day_first: the answer for dates such as 03/04/2025.
        combine: "highest" or "mean": which score stands for a case that has several.
        items: for DICOM structured reports, an item's name or code to its meaning, such as {"Probability": "score"}.
            The set's `report_items` lists them.

    >>> images = open_images("validation")
    >>> len(images), len(images.where({"sex": ["F"]}))
    (40, 20)
    """
    reading = reading_of(patient, one_per_patient, patient_pattern, columns, day_first, combine, items)
    tables = [Path(table).expanduser()] if table else []
    return images_of(open_path(Home.at(), Path(source).expanduser(), reading, tables))


def open_results(
    table: GivenTable,
    *more_tables: GivenTable,
    patient: str | None = None,
    one_per_patient: bool = False,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    combine: Combine = "highest",
    items: Mapping[str, str] | None = None,
) -> Cases:
    """Read a device's results, with any labels and attributes, from tables alone.

    Several tables are joined on a key that they share. Several rows of one case are merged: the highest score stands
    for it, and any positive label. The options are those of `open_images`.

    Args:
        table: a CSV, TSV or Excel file, or a DataFrame. Or a DICOM export, for a case a study.

    >>> import pandas as pd
    >>> scores = pd.DataFrame({"Accession Number": ["A1", "A1", "A2"], "score": [0.2, 0.7, 0.1]})
    >>> truth = pd.DataFrame({"accession": ["A1", "A2"], "MRN": [7, 8], "label": ["yes", "no"]})
    >>> open_results(scores, truth).table[["case", "patient", "score", "label"]].values.tolist()
    [['A1', '7', 0.7, 'yes'], ['A2', '8', 0.1, 'no']]
    """
    reading = reading_of(patient, one_per_patient, None, columns, day_first, combine, items)
    given = [
        each if isinstance(each, pd.DataFrame) else Path(each).expanduser() for each in (table, *more_tables)
    ]
    if isinstance(given[0], Path) and given[0].is_dir():
        source = read_source(Home.at(), given[0], name=source_name(given[0]))
        if more_tables:
            table_name, cells = read_tables(given[1:])
            source = replace(source, table_name=table_name, cells=cells)
        return assemble_as_typed(replace(source, sampled=True, every_report=True), reading)
    return assemble_as_typed(source_of_tables(Home.at(), given), reading)


def with_checked_items(source: Source, reading: Reading, usual: Mapping[str, str]) -> Reading:
    """An item that a person has just typed must be in a report. A plan's `usual` ones may be missing."""
    if not source.can_have_reports:  # One command's options go to all its sets.
        return replace(reading, items={})
    items = listed_items(source.scan.reports, {}) if reading.items else []
    return replace(reading, items=settled_meanings(items, reading.items, usual, source.name))


def assemble_as_typed(source: Source, reading: Reading) -> Cases:
    return assemble(source, with_checked_items(source, reading, {}))


def open_path(home: Home, path: Path, reading: Reading, tables: Sequence[Path] = ()) -> Cases:
    if is_table(path):
        return assemble_as_typed(source_of_tables(home, [path, *tables]), reading)
    if path.is_dir():
        return assemble_as_typed(read_source(home, path, name=source_name(path), tables=tables), reading)
    scratch = Scratch(home)
    left_out = unpack(existing(path), scratch.folder)
    found = read_source(home, content_root(scratch.folder), name=path.name, tables=tables, left_out=left_out)
    return assemble_as_typed(replace(found, scratch=scratch), reading)


def is_table(path: Path) -> bool:
    return path.name.lower().endswith(TABLE_SUFFIXES) and not path.is_dir()


def read_tables(tables: Sequence[Path | pd.DataFrame]) -> tuple[str, pd.DataFrame]:
    """Their names, and their cells as one table."""
    return joined_tables(
        [
            (display_name(each.name), read_cells(each))
            if isinstance(each, Path)
            else (f"DataFrame {n}", cells_of(each))
            for n, each in enumerate(tables, 1)
        ]
    )


def source_of_tables(home: Home, tables: Sequence[Path | pd.DataFrame], name: str = "") -> Source:
    table_name, cells = read_tables(tables)
    name = name or (display_name(tables[0].stem) if isinstance(tables[0], Path) else "Results")
    return Source(name, home, Path(), Scan(records_frame([]), pd.DataFrame(), []), cells, table_name)


def reading_of(
    patient: str | None = None,
    one_per_patient: bool = False,
    patient_pattern: str | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    combine: Combine = "highest",
    items: Mapping[str, str] | None = None,
) -> Reading:
    if patient and patient_pattern:
        raise InputError("Both a patient column and a patient pattern were given. Choose one of them.")
    if combine not in get_args(Combine):
        raise InputError(f"Scores are combined by {' or '.join(get_args(Combine))}, not by '{combine}'.")
    chosen = {**(columns or {}), **({patient: "patient"} if patient else {})}
    return Reading(
        chosen, patient_pattern, one_per_patient, day_first, combine, checked_meanings(items or {})
    )


def existing(path: Path) -> Path:
    if not (path.is_dir() or path.is_file()):
        raise InputError(
            f"{path} does not exist. Give a folder, a ZIP or tar archive, a MedMNIST file or a table."
        )
    return path


def source_name(path: Path) -> str:
    return display_name(path.resolve().name) or "Images"


def content_root(folder: Path) -> Path:
    """Archives and folder uploads wrap everything in one folder, whose inside is the real top."""
    entries = [entry for entry in folder.iterdir() if not is_litter(entry.name)]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder


def read_source(
    home: Home,
    folder: Path,
    *,
    name: str,
    tables: Sequence[Path] = (),
    left_out: Sequence[Skipped] = (),
    roots: list[Path] | None = None,
) -> Source:
    folder = folder.resolve()
    files = list_files(folder, roots)
    files.skipped += left_out
    tables = tables or [folder / file for file in tables_at_the_top(files.files)]
    table_name, cells = read_tables(tables) if tables else ("", None)
    synthetic = SYNTHETIC_MARK in files.files
    beside = [table.parent.resolve() / table.name for table in tables]
    not_images = {
        SYNTHETIC_MARK,
        *(path.relative_to(folder).as_posix() for path in beside if path.is_relative_to(folder)),
    }
    files.files = [file for file in files.files if file not in not_images]
    if holds_arrays(files.files):
        scan = scan_arrays(folder, name)
    else:
        unread = [*files.skipped, *map(directory, files.directories)]
        scan = inventory(scan_files(home, folder, files.files), unread, files.system_files)
    return Source(name, home, folder, scan, cells=cells, table_name=table_name, synthetic=synthetic)


def tables_at_the_top(files: Iterable[str]) -> list[str]:
    return sorted(file for file in files if "/" not in file and file.lower().endswith(TABLE_SUFFIXES))
