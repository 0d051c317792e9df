"""What was read from disk, and the user's answers about how to read it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from ..cases.accounting import NO_CASE
from ..cases.merging import Combine
from ..home import Home
from .inventory import Scan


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
    items: dict[str, str] = field(default_factory=dict)
    """The name or code of an item in the structured reports, to its meaning."""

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
    sampled: bool = False
    """Whether only a sample of its studies' images was fetched."""
    pulled: bool = False
    every_report: bool = False
    """Whether a report is a case even though other studies have images, and its own has none."""

    @property
    def by_study(self) -> bool:
        """Whether its cases are DICOM studies, and not images or rows."""
        reported = (header.report and header.report.items for _, header in self.scan.reports)
        return self.sampled or (self.scan.records.empty and any(reported))

    @property
    def has_images(self) -> bool:
        """Or files that were meant to be images."""
        meant = self.cells is None or any(each.kind not in NO_CASE for each in self.scan.skipped)
        return not self.scan.records.empty or (meant and not self.by_study)

    @property
    def can_have_reports(self) -> bool:
        """Whether a device's results may come from DICOM: it has reports, or studies and no table."""
        return bool(self.scan.reports) or (
            self.cells is None and (self.sampled or "case" in self.scan.headers)
        )

    @property
    def files(self) -> list[str]:
        """Skipped ones too."""
        return [*self.scan.records["file"], *(entry.file for entry in self.scan.skipped)]
