"""Which table row belongs to which image: by path, by name, or by name without its extension."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from ...cases.accounting import Fate, Skipped
from ...wording import listing

_EXTENSION = re.compile(r"\.(jpe?g|png|tiff?|bmp|webp|dcm|dicom|ima)$")


@dataclass(frozen=True)
class Matches:
    row_of_file: dict[str, int]
    """Also for the files that a row names and that are not there."""
    problems: list[Skipped]


def _parts(path: str) -> list[str]:
    text = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    return [part for part in text.split("/") if part not in ("", ".")]


def _endings(parts: list[str]) -> list[str]:
    """'a/b/c', 'b/c', 'c': the most specific first."""
    return ["/".join(parts[start:]) for start in range(len(parts))]


class FileIndex:
    def __init__(self, files: Iterable[str]) -> None:
        self._files = set(files)
        self._by_ending: dict[str, list[str]] = {}
        self._folders: set[str] = set()
        for file in sorted(self._files):
            parts = _parts(file)
            self._folders.update(parts[:-1])
            for ending in _endings(parts):
                self._by_ending.setdefault(_EXTENSION.sub("", ending), []).append(file)

    def find(self, written: str) -> list[str]:
        """The files that `written` could mean."""
        if (exact := written.replace("\\", "/").removeprefix("./")) in self._files:
            return [exact]
        parts = _parts(written)
        for ending in _endings(parts):
            if found := self._by_ending.get(_EXTENSION.sub("", ending)):
                # 'train/a.jpg' does not mean 'test/a.jpg' when there is a folder called train.
                if "/" not in ending and len(parts) > 1 and parts[-2] in self._folders:
                    return []
                if len(found) > 8:
                    return found
                return [file for file in found if file.casefold().endswith(parts[-1])] or found
        return []


def match_rows(cells: pd.DataFrame, file_header: str, index: FileIndex, table_name: str) -> Matches:
    rows_of_file: dict[str, list[int]] = {}
    problems, rows_of_missing = [], {}
    for row, written in cells[file_header].items():
        found = index.find(written)
        if len(found) == 1:
            rows_of_file.setdefault(found[0], []).append(row)
        elif found:
            reason = (
                f"Ambiguous: row {row} of {table_name} could mean {listing(found[:4], most=4)}. "
                "Add the folder and the extension to the name."
            )
            problems.append(Skipped(written, reason, Fate.AMBIGUOUS))
        else:
            reason = f"Row {row} of {table_name} matches no image. Check the name, or add the file."
            problems.append(Skipped(written or f"(row {row})", reason, Fate.MISSING))
            rows_of_missing[problems[-1].file] = row
    row_of_file = {}
    for file, rows in rows_of_file.items():
        if len(rows) == 1 or len(cells.loc[rows].drop(columns=file_header).drop_duplicates()) <= 1:
            row_of_file[file] = rows[0]
        else:
            reason = f"Ambiguous: rows {listing(rows)} of {table_name} disagree about it. Keep one of them."
            problems.append(Skipped(file, reason, Fate.AMBIGUOUS))
    return Matches(rows_of_missing | row_of_file, problems)
