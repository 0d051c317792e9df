"""What an audit returns. Plain values only, as it is stored as JSON."""

from dataclasses import dataclass, field
from datetime import datetime

from ...verdicts import Level
from ..subgroups.result import METRIC_TITLES

ALL_CASES, THE_OTHERS = "All cases", "The other cases"
MEASURED = ("sensitivity", "specificity", "ppv", "npv", "prevalence")
TITLES = METRIC_TITLES | {"prevalence": "Prevalence"}
ROUND_ALPHAS = (0.025, 0.015, 0.01)
"""Each round's part of a 5% chance of a wrong verdict, since people draw again until they get one."""


@dataclass(frozen=True)
class AuditOptions:
    audit: str
    """A stored audit's ID."""
    name: str = ""


@dataclass(frozen=True)
class Value:
    """With its 95% interval. None where it is not estimable."""

    estimate: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class GroupValues:
    group: str
    cases: int
    graded: int
    values: dict[str, Value]
    """By metric, for the cases that were drawn from."""


@dataclass(frozen=True)
class Verdict:
    group: str
    metric: str
    against: str
    """"claim" or "reference"."""
    required: float | None
    value: Value
    """For the device on such cases, which also allows for which patients happened to come."""
    level: Level


@dataclass(frozen=True)
class Agreement:
    """On positive or negative, among the cases that both graders could grade."""

    cases: int
    share: Value
    kappa: float | None
    tie_broken: int


@dataclass(frozen=True)
class WrongCase:
    picture: str
    missed: bool
    """Otherwise the device flagged it, and the graders found it negative."""
    grade: str


@dataclass(frozen=True)
class AuditResult:
    audit: str
    name: str
    question: str
    reading: str
    condition: str
    unit: str
    seed: int
    rounds: list[tuple[datetime, int]]
    """When each was drawn, and its size."""
    ungraded: dict[str, int]
    """By reason."""
    groups: list[GroupValues]
    verdicts: list[Verdict]
    gaps: list[str]
    """Any of them rules out green."""
    extremes: dict[str, tuple[float, float]]
    """By metric: the estimate if the device was wrong about every ungraded case, and if it was right."""
    wrong: list[WrongCase]
    has_images: bool
    graders: list[str]
    agreement: Agreement | None
    without_result: int
    versions: dict[str, str] = field(default_factory=dict)
