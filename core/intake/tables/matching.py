"""Which table row belongs to which image: by path, by name, by name without its extension, or by its start."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice

import pandas as pd

from ...cases.accounting import Fate, Skipped
from ...wording import listing

EXTENSION = re.compile(r"\.(jpe?g|png|tiff?|bmp|webp|dcm|dicom|ima)$")


def _parts(path: str) -> list[str]:
    text = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    return [part for part in text.split("/") if part not in ("", ".")]


def _endings(parts: list[str]) -> list[str]:
    """'a/b/c', 'b/c', 'c': the most specific first."""
    return ["/".join(parts[start:]) for start in range(len(parts))]


class FileIndex:
    def __init__(self, files: Iterable[str], of_case: Callable[[str], list[str]] = lambda _: []) -> None:
        """`of_case` gives the files whose DICOM headers have this accession number or study."""
        self._files, self.of_case = set(files), of_case
        self._by_ending: dict[str, list[str]] = {}
        self._folders: set[str] = set()
        for file in sorted(self._files):
            parts = _parts(file)
            self._folders.update(parts[:-1])
            for ending in _endings(parts):
                self._by_ending.setdefault(EXTENSION.sub("", ending), []).append(file)

    def find(self, written: str) -> list[str]:
        """The files that `written` could mean."""
        if (exact := written.replace("\\", "/").removeprefix("./")) in self._files:
            return [exact]
        parts = _parts(written)
        for ending in _endings(parts):
            if found := self._by_ending.get(EXTENSION.sub("", ending)):
                # 'train/a.jpg' does not mean 'test/a.jpg' when there is a folder called train.
                if "/" not in ending and len(parts) > 1 and parts[-2] in self._folders:
                    return []
                if len(found) > 8:
                    return found
                return [file for file in found if file.casefold().endswith(parts[-1])] or found
        return []

    def starting(self, written: str) -> list[str]:
        """All files of the case with this ID, or whose name starts with it, or that lie in a folder of that name."""
        return self.of_case(written) or self._by_start.get("/".join(_parts(written)), [])

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for file in sorted(self._files):
            *folders, name = _parts(file)
            for start in {
                *folders,
                *(name[: end.start()] for end in islice(re.finditer(r"[-_. ]", name), 8)),
            }:
                found[start].append(file)
        return found


def match_rows(
    names: pd.Series, index: FileIndex, table_name: str, *, by_start: bool
) -> tuple[pd.Series, list[Skipped]]:
    """By row number, each file that the row names, and also the name of one that is not there."""
    rows, files, problems = [], [], {}
    for row, written in names.items():
        found = index.starting(written) if by_start else index.find(written)
        if len(found) > 1 and not by_start:
            reason = (
                f"Ambiguous: row {row} of {table_name} could mean {listing(found[:4], most=4)}. "
                "Add the folder and the extension to the name."
            )
            problems[written], found = Skipped(written, reason, Fate.AMBIGUOUS), []
        elif not found:
            reason = f"Row {row} of {table_name} matches no image. Check the name, or add the file."
            found = [written or f"(row {row})"]
            problems.setdefault(found[0], Skipped(found[0], reason, Fate.MISSING))
        rows += [row] * len(found)
        files += found
    return pd.Series(files, index=rows, dtype="str"), list(problems.values())
