"""What a comparison of versions returns. Plain values only, as it is stored as JSON."""

from dataclasses import dataclass, field

from ...cases.judging.task import Task
from ...verdicts import Level
from ..subgroups.result import METRIC_TITLES

ALL_CASES = "All cases"
JUDGED = ("sensitivity", "specificity", "auc")
TITLES = METRIC_TITLES | {
    "flagged": "Flagged",
    "true_flags": "Rightly flagged, of all cases",
    "false_flags": "Wrongly flagged, of all cases",
}
MOST_FLIPS_LISTED = 20_000


@dataclass(frozen=True)
class VersionOptions:
    task: Task = field(default_factory=Task)
    """Its operating point is the old version's, and by default the new one's too."""
    new_threshold: float | None = None
    margin: float = 0.05
    groupings: list[list[str]] | None = None
    """As for subgroups."""
    old_model: str = ""
    """A model's ID. The request's own model is the new version."""
    by_order: bool = False
    """Whether the tables list the same cases in the same order, under other names."""
    alpha: float = 0.025
    """One-sided."""


@dataclass(frozen=True)
class Difference:
    """The new version less the old, with its 95% interval. None where it is not estimable."""

    attribute: str
    group: str
    metric: str
    old: float | None
    new: float | None
    difference: float | None
    low: float | None
    high: float | None
    patients: int
    verdict: Level | None
    """None for a measure that is neither better nor worse by itself."""


@dataclass(frozen=True)
class Flip:
    picture: str
    newly_flagged: bool
    positive: bool | None


@dataclass(frozen=True)
class ConditionResult:
    differences: list[Difference]
    compared: int
    labelled: int
    flips: list[list[int]]
    """Newly flagged and newly cleared, each as positive, negative and without a label."""
    listed: list[Flip]
    same_share_threshold: float | None
    gaps: list[str]
    """Any of them rules out green."""
    notes: list[str]


@dataclass(frozen=True)
class VersionResult:
    conditions: dict[str, ConditionResult]
    """Under "" for a device that gives one answer."""
    margin: float
    unit: str
    pairing: str
    """How the cases were matched, as a sentence."""
    has_images: bool = False
    versions: dict[str, str] = field(default_factory=dict)
