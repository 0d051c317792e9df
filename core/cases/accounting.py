"""What became of every file that was handed in."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from .privacy import recorded_name


class Fate(StrEnum):
    """Why a file is not in a set. The values are shown to users."""

    UNREADABLE = "unreadable"
    BLANK = "blank"
    DUPLICATE = "duplicate"
    NO_ROW = "no row in the table"
    MISSING = "in the table but not found"
    AMBIGUOUS = "ambiguous row in the table"
    NOT_AN_IMAGE = "not an image"


class Skipped(NamedTuple):
    file: str
    reason: str
    kind: str


def skipped_frame(skipped: list[Skipped]) -> pd.DataFrame:
    rows = sorted((file, reason, str(kind)) for file, reason, kind in skipped)
    return pd.DataFrame(rows, columns=list(Skipped._fields), dtype="str")


@dataclass(frozen=True)
class Accounting:
    """Counts only, so that it can go into the history and a PDF."""

    used: int
    patients: int
    skipped: dict[str, int]
    system_files: int = 0
    unreadable: dict[str, int] = field(default_factory=dict)
    """By cause."""

    def recorded(self, name: str) -> str:
        """The set's name as the history may hold it."""
        return recorded_name(name, patients=self.patients, images=self.used)

    @property
    def lost(self) -> int:
        """Images that were handed in and could not be used.

        A copy or a stray document loses nothing, and nor does a table that lists more than was handed in.
        """
        harmless = (Fate.NOT_AN_IMAGE, Fate.DUPLICATE, Fate.AMBIGUOUS, Fate.MISSING)
        return sum(number for kind, number in self.skipped.items() if kind not in harmless)

    @property
    def lost_share(self) -> float:
        return self.lost / max(self.used + self.lost, 1)
