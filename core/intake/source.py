"""What was read from disk, and the user's answers about how to read it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from ..cases.accounting import Fate
from ..cases.merging import Combine
from ..home import Home
from .scan import Scan


@dataclass(frozen=True)
class Reading:
    """The user's answers about how to read a source."""

    columns: dict[str, str] = field(default_factory=dict)
    """Header to meaning, for the headers that are not to be recognised by their spelling."""
    patient_pattern: str | None = None
    one_per_patient: bool = False
    day_first: bool | None = None
    combine: Combine = "highest"
    """How the scores of one case's rows become one."""

    def without_columns(self) -> "Reading":
        """For another table, to which the answers about this one's headers and dates do not carry over."""
        return replace(self, columns={}, day_first=None)


@dataclass(frozen=True)
class Source:
    """All that was read from disk. Changing a `Reading` needs nothing more."""

    name: str
    home: Home
    folder: Path
    scan: Scan
    cells: pd.DataFrame | None = None
    table_name: str = ""
    synthetic: bool = False
    scratch: object = None
    settled: bool = False
    """For a set that an earlier release accepted: questions that it did not ask are not asked now."""

    @property
    def has_images(self) -> bool:
        """Or files that were meant to be images."""
        meant = any(each.kind != Fate.NOT_AN_IMAGE for each in self.scan.skipped)
        return self.cells is None or meant or not self.scan.records.empty

    @property
    def files(self) -> list[str]:
        """Skipped ones too."""
        return [*self.scan.records["file"], *(entry.file for entry in self.scan.skipped)]
