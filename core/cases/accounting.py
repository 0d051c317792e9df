"""What became of every file that was handed in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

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
    CAPTURE = "secondary capture"
    DERIVED = "derived picture"
    LOCALISER = "localiser"
    FOR_PROCESSING = "image for processing"
    OTHER_MODALITY = "image of another modality"
    REPORT = "structured report"
    REPORT_ALONE = "report without its images"
    PRESENTATION_STATE = "presentation state"
    KEY_OBJECT = "key object selection"
    DIRECTORY = "DICOM directory"
    OTHER_OBJECT = "other DICOM object"


SET_ASIDE = (Fate.CAPTURE, Fate.DERIVED, Fate.LOCALISER, Fate.FOR_PROCESSING, Fate.OTHER_MODALITY)
OTHER_OBJECTS = (Fate.REPORT, Fate.PRESENTATION_STATE, Fate.KEY_OBJECT, Fate.DIRECTORY, Fate.OTHER_OBJECT)
NO_CASE = (Fate.NOT_AN_IMAGE, *SET_ASIDE, *OTHER_OBJECTS)
"""Files that were never meant as a case."""
HARMLESS = (*NO_CASE, Fate.DUPLICATE, Fate.AMBIGUOUS, Fate.MISSING, Fate.REPORT_ALONE)
"""A copy or a stray document loses nothing, and nor does a table that lists more than was handed in."""


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str
    kind: str
    # Stored sets are recognised by a hash of the other three fields' repr.
    cause: str = field(default="", repr=False)
    """For an unreadable file: the opening words of the reason, which quote nothing of it."""

    @property
    def is_lost(self) -> bool:
        return self.kind not in HARMLESS

    @classmethod
    def unreadable(cls, file: str, cause: str, rest: str) -> "Skipped":
        return cls(file, cause + rest, Fate.UNREADABLE, cause)


def skipped_frame(skipped: Iterable[Skipped]) -> pd.DataFrame:
    rows = sorted((each.file, each.reason, str(each.kind), each.cause) for each in skipped)
    return pd.DataFrame(rows, columns=["file", "reason", "kind", "cause"], dtype="str")


@dataclass(frozen=True)
class Accounting:
    """Counts only, so that it can go into the history and a PDF."""

    used: int
    patients: int
    skipped: dict[str, int]
    system_files: int = 0
    unreadable: dict[str, int] = field(default_factory=dict)
    """By cause."""
    unit: str = "image"
    """What `used` counts: image, or case."""

    def recorded(self, name: str) -> str:
        """The set's name as the history may hold it."""
        return recorded_name(name, patients=self.patients, images=self.used)

    @property
    def lost(self) -> int:
        """Images that were handed in and could not be used."""
        return sum(number for kind, number in self.skipped.items() if kind not in HARMLESS)

    @property
    def lost_share(self) -> float:
        return self.lost / max(self.used + self.lost, 1)
