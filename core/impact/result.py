"""What a subgroup analysis returns. Plain values only, as it is stored as JSON."""

from dataclasses import dataclass, field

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
    below_claim: bool = False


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


@dataclass(frozen=True)
class SubgroupResult:
    task: str
    sets: list[Performance]
    claimed: dict[str, float]
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
