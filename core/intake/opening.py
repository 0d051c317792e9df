"""From a folder, an archive or a MedMNIST file to an ImageSet."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..cases.accounting import Skipped
from ..cases.image_set import ImageSet
from ..errors import InputError
from ..home import Home, Scratch
from ..wording import listing
from .archives import unpack
from .assembly import Reading, Source, assemble
from .listing import display_name, is_litter, list_files
from .medmnist import holds_arrays, scan_arrays
from .scan import scan_files
from .tables.cells import TABLE_SUFFIXES, read_cells

# A folder that holds this file is the product's own synthetic data, and is called that wherever it shows.
SYNTHETIC_MARK = "SYNTHETIC.txt"


def open_images(
    source: str | os.PathLike[str],
    table: str | os.PathLike[str] | None = None,
    patient: str | None = None,
    one_per_patient: bool = False,
    *,
    patient_pattern: str | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
) -> ImageSet:
    """Read a folder, a ZIP or tar archive, or a MedMNIST `.npz` file.

    Args:
        table: a CSV, TSV or Excel file; by default the only one at the top of the source.
        patient: the column that identifies patients, if its header does not say so.
        one_per_patient: states that every image whose patient is not given is of a different patient.
        patient_pattern: where the patient stands in each path, such as "{patient}_*" or "{patient}/*".
        columns: header to meaning, such as {"DR level": "label"}.
        day_first: the answer for dates such as 03/04/2025.

    >>> images = open_images("validation")
    >>> len(images), len(images.where({"sex": ["F"]}))
    (40, 20)
    """
    reading = reading_of(patient, one_per_patient, patient_pattern, columns, day_first)
    return open_path(
        Home.at(), Path(source).expanduser(), reading, Path(table).expanduser() if table else None
    )


def open_path(home: Home, path: Path, reading: Reading, table: Path | None = None) -> ImageSet:
    if path.is_dir():
        return assemble(read_source(home, path, name=source_name(path), table=table), reading)
    scratch = Scratch(home)
    left_out = unpack(existing(path), scratch.folder)
    found = read_source(home, content_root(scratch.folder), name=path.name, table=table, left_out=left_out)
    return assemble(replace(found, scratch=scratch), reading)


def reading_of(
    patient: str | None = None,
    one_per_patient: bool = False,
    patient_pattern: str | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
) -> Reading:
    if patient and patient_pattern:
        raise InputError("Both a patient column and a patient pattern were given. Choose one of them.")
    chosen = {**(columns or {}), **({patient: "patient"} if patient else {})}
    return Reading(chosen, patient_pattern, one_per_patient, day_first)


def existing(path: Path) -> Path:
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path} does not exist. Give a folder, a ZIP or tar archive, or a MedMNIST file.")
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
    table: Path | None = None,
    left_out: Sequence[Skipped] = (),
    roots: list[Path] | None = None,
) -> Source:
    folder = folder.resolve()
    files = list_files(folder, roots)
    files.skipped += left_out
    table = table or _only_table(folder, files.files, name)
    cells = read_cells(table) if table else None
    synthetic = SYNTHETIC_MARK in files.files
    not_images = {SYNTHETIC_MARK}
    if table and (beside := table.parent.resolve() / table.name).is_relative_to(folder):
        not_images.add(beside.relative_to(folder).as_posix())
    files.files = [file for file in files.files if file not in not_images]
    scan = scan_arrays(folder, name) if holds_arrays(files.files) else scan_files(home, folder, files)
    table_name = display_name(table.name) if table else ""
    return Source(name, home, folder, scan, cells=cells, table_name=table_name, synthetic=synthetic)


def _only_table(folder: Path, files: list[str], name: str) -> Path | None:
    tables = [file for file in files if "/" not in file and file.lower().endswith(TABLE_SUFFIXES)]
    if len(tables) > 1:
        raise InputError(
            f"{name} has several tables: {listing(tables)}. Say which one to use, or keep only it."
        )
    return folder / tables[0] if tables else None
