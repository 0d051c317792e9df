"""What a subgroup analysis returns. Plain values only, as it is stored as JSON."""

from dataclasses import dataclass, field
from enum import StrEnum

from ..verdicts import Level

METRIC_TITLES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "auc": "AUC",
    "brier": "Brier score",
    "calibration": "Calibration gap",
    "class_accuracy": "Accuracy over all classes",
}
LOWER_IS_BETTER = ("brier", "calibration")
OVERALL = "All images"


@dataclass(frozen=True)
class Task:
    """How to judge the model. Without any choice, two classes give a yes-or-no task and more do not."""

    positive: list[str] = field(default_factory=list)
    """The classes that count as positive."""
    positive_from: float | None = None
    """Or, for grades, the lowest that does: 2 for referable retinopathy."""
    threshold: float | None = None
    """The operating point: a score from here up is positive. By default 0.5."""
    negative: list[str] = field(default_factory=list)
    """Labels that count as negative, where that is not evident."""
    unknown: list[str] = field(default_factory=list)
    """Labels that say nothing, so that their images are left out."""


class Meaning(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    UNKNOWN = "unknown"
    CLASS = "a class"
    """In a task with more than two classes and no cut between them."""


@dataclass(frozen=True)
class LabelValue:
    """One thing that the label column says. A cell may say several."""

    name: str
    images: int
    meaning: Meaning
    doubt: str = ""
    """Why a person must confirm the meaning. It continues a sentence that starts with the name."""


@dataclass(frozen=True)
class Estimate:
    """One metric in one group. The three numbers are None where it is not estimable."""

    attribute: str
    group: str
    metric: str
    estimate: float | None
    low: float | None
    high: float | None
    patients: int
    below_overall: bool = False
    """Worse than the rest of its set, or than the reference."""
    below_claim: bool = False
    level: Level | None = None
    """None if it was compared with nothing."""
    compared_with: str = ""
    """What decided the level: "rest", "reference" or "claim"."""
    compared_value: float | None = None


@dataclass(frozen=True)
class GroupSize:
    attribute: str
    group: str
    images: int
    share: float


@dataclass(frozen=True)
class Performance:
    """Of one set. A set without labels has sizes only."""

    role: str
    sizes: list[GroupSize]
    labelled: int = 0
    estimates: list[Estimate] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    confusion: list[list[int]] = field(default_factory=list)
    """True classes by predicted classes."""
    reliability: list[tuple[float, float, float, float]] = field(default_factory=list)
    """For each band of scores: the mean score, then the share that is positive and its interval."""
    labels: list[LabelValue] = field(default_factory=list)
    beats_guessing: Level | None = None


@dataclass(frozen=True)
class SubgroupResult:
    task: str
    sets: list[Performance]
    claimed: dict[str, float]
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    """What could not be tested. Any of them rules out green."""
    margin: float | None = None
    """The shortfall that green rules out. None in a result of format 2, which ruled out none."""
