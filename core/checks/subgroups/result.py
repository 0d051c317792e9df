"""What a subgroup analysis returns. Plain values only, as it is stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...cases.judging.task import LabelValue, Task
from ...errors import InputError
from ...verdicts import Level
from ...wording import class_key, listing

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
class SubgroupOptions:
    groupings: list[list[str]] | None = None
    """Each is one column, or two to cross. By default every attribute that can be grouped by."""
    task: Task = field(default_factory=Task)
    claimed: dict[str, float] = field(default_factory=dict)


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
    without_result: int = 0
    weighted: bool = False
    """Whether `confusion` is an estimate for all cases, from those with a label."""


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
    unit: str = "image"
    """What the values count."""
    by_condition: dict[str, "SubgroupResult"] = field(default_factory=dict)
    """For a model that looks for several conditions. `sets` is then empty."""
    rule: str = ""
    """The part of `task` that says how the model's answer was read."""

    @property
    def parts(self) -> dict[str, "SubgroupResult"]:
        return self.by_condition or {"": self}


def flat_claims(claimed: Mapping[str, float | Mapping[str, float]] | None) -> dict[str, float]:
    """From the argument of a public function, which may have a mapping for each condition."""
    claims: dict[str, float] = {}
    for name, claim in (claimed or {}).items():
        claims |= (
            {f"{name}:{m}": value for m, value in claim.items()}
            if isinstance(claim, Mapping)
            else {name: claim}
        )
    return claims


def claims_for(condition: str, claimed: Mapping[str, float]) -> dict[str, float]:
    """A claim is "sensitivity" for every condition, or "effusion:sensitivity" for one."""
    named = [
        (*name.rpartition(":")[::2], value)
        for name, value in sorted(claimed.items(), key=lambda c: ":" in c[0])
    ]
    return {metric: value for own, metric, value in named if class_key(own) in ("", condition)}


def check_claims(claimed: Mapping[str, float]) -> None:
    claimable = [metric for metric in METRIC_TITLES if metric not in LOWER_IS_BETTER]
    for name, value in claimed.items():
        metric = name.rpartition(":")[2]
        if metric not in claimable or not 0 < value <= 1:
            raise InputError(
                f"A claim is one of {listing(claimable, most=9)} with a value from 0 to 1, not {metric} = {value:g}."
            )
