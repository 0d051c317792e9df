"""A CSV, TSV or spreadsheet file to a grid of text, with nothing guessed about the cells' meaning."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from datetime import date
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ...cases import limits
from ...cases.columns import names_a_key
from ...errors import InputError
from ...wording import class_key, column_name, listing

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_FILLED_CELL = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')

Rows = list[tuple[int, list[str]]]


def read_cells(path: Path) -> pd.DataFrame:
    """Every cell as stripped text under its header. The index is the row's number in the file."""
    if not path.is_file():
        raise InputError(f"The table {path} does not exist. Check the path.")
    _check_limit(path, path.stat().st_size // limits.MEGABYTE, limits.TABLE_BYTES // limits.MEGABYTE, "MB")
    data = path.read_bytes()
    rows = _workbook_rows(path, data) if data.startswith(_WORKBOOK_SIGNATURES) else _text_rows(path, data)
    if len(rows) < 2:
        raise InputError(f"{path.name} has no rows under a header. Give it a header and a row a case.")
    return _frame(path, rows[_header_position(rows) :])


def _check_limit(path: Path, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(
            f"{path.name} has {amount:,} {unit}, past the limit of {limit:,} for a table. "
            "Remove the rows and columns that are not needed, and save it as CSV."
        )


def _filled(rows: Iterable[Iterable[str]]) -> Rows:
    stripped = (list(map(str.strip, row)) for row in rows)
    return [(number, row) for number, row in enumerate(stripped, 1) if any(row)]


def _text_rows(path: Path, data: bytes) -> Rows:
    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\x00" in (text := str(decoded)):
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8' or as .xlsx."
        )

    def reader(delimiter: str) -> Iterable[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)

    def fit(delimiter: str) -> tuple[bool, int]:
        top = _filled(islice(reader(delimiter), 4 * _HEADER_WITHIN))
        header = top[_header_position(top)][1] if top else []
        return any(map(names_a_key, header)), sum(map(bool, header))

    try:
        delimiter = max(_DELIMITERS, key=fit)
        _check_limit(path, text.count(delimiter) + text.count("\n"), limits.TABLE_CELLS, "cells")
        rows = _filled(reader(delimiter))
    except csv.Error as error:
        raise InputError(
            f"{path.name} is not a table, or has a quotation mark that is never closed ({error}). "
            "Save it again from a spreadsheet program."
        ) from error
    if rows and "\n" in rows[-1][1][-1] and text.count('"') % 2:
        raise InputError(
            f"{path.name}, row {rows[-1][0]}, has a quotation mark that is never closed. Close or remove it."
        )
    return rows


def _workbook_rows(path: Path, data: bytes) -> Rows:
    try:
        if data.startswith(b"PK"):
            _check_sheet_sizes(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: _sheet_rows(book.get_sheet_by_name(name, load_merged_cells=True))
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path.name} is damaged or protected by a password. Save it again as a plain .xlsx or CSV file."
        ) from error
    filled = {name: rows for name, rows in sheets.items() if rows}
    about_files = [n for n, rows in filled.items() if any(map(names_a_key, rows[_header_position(rows)][1]))]
    if len(about_files) > 1:
        raise InputError(
            f"{path.name} lists cases on several sheets ({listing(about_files)}). Put all rows on one sheet."
        )
    return filled[about_files[0]] if about_files else max(filled.values(), key=len, default=[])


def _sheet_rows(sheet: CalamineSheet) -> Rows:
    grid = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, such as a patient beside their images, holds for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return _filled(map(_cell_text, row) for row in grid)


def _check_sheet_sizes(path: Path, data: bytes) -> None:
    """The reader allocates a sheet's whole rectangle, so one far-off cell could exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        unpacked = sum(member.file_size for member in book.infolist()) // limits.MEGABYTE
        _check_limit(path, unpacked, 4 * limits.TABLE_BYTES // limits.MEGABYTE, "MB unpacked")
        for name in book.namelist():
            if name.startswith("xl/worksheets/"):
                letters, last_row = set(), 0
                for cell in _FILLED_CELL.finditer(book.read(name)):
                    letters.add(cell[1])
                    last_row = max(last_row, int(cell[2]))
                columns = max(
                    (sum((c - 64) * 26**i for i, c in enumerate(w[::-1])) for w in letters), default=0
                )
                _check_limit(path, columns * last_row, limits.TABLE_CELLS, "cells")


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def _header_position(rows: Rows) -> int:
    """The header is the first full row that names a file column, or else the first full row."""
    widths = [sum(map(bool, row)) for _, row in rows[: 4 * _HEADER_WITHIN]]
    usual = max(Counter(widths).items(), key=lambda item: (item[0] * item[1], item[0]))[0]
    naming = [i for i, (_, row) in enumerate(rows[:_HEADER_WITHIN]) if any(map(names_a_key, row))]
    full = [i for i, width in enumerate(widths) if width >= usual - 1 and (width > 1 or usual == 1)]
    return next((i for i in naming if widths[i] >= usual), next(iter(naming or full)))


def _frame(path: Path, rows: Rows) -> pd.DataFrame:
    (_, header), *body = rows
    body = [(number, row) for number, row in body if row != header]
    for number, row in body:
        if any(row[len(header) :]):
            raise InputError(
                f"{path.name}, row {number}, has {len(row)} cells under {len(header)} headers. "
                "Put quotation marks around any value that holds the separator."
            )
    used = [i for i, name in enumerate(header) if name or any(i < len(row) and row[i] for _, row in body)]
    _check_limit(path, len(used), limits.TABLE_COLUMNS, "columns")
    names = [header[i] if column_name(header[i]) else f"Column {i + 1}" for i in used]
    if repeated := [name for name, times in Counter(map(class_key, names)).items() if times > 1]:
        raise InputError(f"{path.name} has two columns called '{repeated[0]}'. Rename or remove one of them.")
    columns = {
        name: [row[i] if i < len(row) else "" for _, row in body] for name, i in zip(names, used, strict=True)
    }
    return pd.DataFrame(columns, index=[number for number, _ in body], dtype="str")


def cells_of(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame as `read_cells` would give it from a CSV file. An index with a name is a column."""
    frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    if frame.empty or frame.columns.has_duplicates:
        raise InputError("The DataFrame has no rows, or two columns of one name. Give it a row a case.")
    # Whole numbers become floats beside a blank, and an ID of 12 must not turn into 12.0.
    whole = [
        name for name, values in frame.select_dtypes("floating").items() if (values.dropna() % 1 == 0).all()
    ]
    text = frame.astype(dict.fromkeys(whole, "Int64")).astype("str").fillna("")
    return text.apply(lambda column: column.str.strip()).set_axis(frame.index + 2)
