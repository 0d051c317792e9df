"""The planner's options and result. Plain values only, as they are stored as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...cases.pixels.corruptions import Corruption
from ...errors import InputError
from ..shift.settings import Settings

SIZES = (5, 10, 20, 40, 80, 160, 320, 640)
TRAINING_SIZES = (10, 20, 40, 80, 160)
OTHER_ROLE = "mixed in"
TARGET = 0.8
"""The detection rate that the planner aims for."""


@dataclass(frozen=True)
class PlannedShift:
    """A subgroup or a corruption. With neither, another set is mixed in."""

    subgroup: dict[str, list[str]] = field(default_factory=dict)
    corruption: Corruption | None = None
    shares: Sequence[float] = ()
    """Of deployment patients that are affected; a curve for each. By default all are."""
    factors: Sequence[float] = ()
    """Or how many times as likely a subgroup's patient is to be drawn."""

    def __post_init__(self) -> None:
        if not all([*(0 <= share <= 1 for share in self.shares), *(factor > 0 for factor in self.factors)]):
            raise InputError("A share must be from 0 to 1, and a factor above 0.")
        if self.factors and not self.subgroup:
            raise InputError("A factor applies to a subgroup only. Give a share instead.")


@dataclass(frozen=True)
class SampleSizeOptions:
    """Sizes are in patients."""

    shift: PlannedShift
    tests: Sequence[Settings] = (Settings(),)
    sizes: Sequence[int] = SIZES
    training_sizes: Sequence[int] = TRAINING_SIZES
    repeats: int = 60

    def __post_init__(self) -> None:
        if not self.tests or self.repeats < 10 or min(*self.sizes, *self.training_sizes) < 5:
            raise InputError(
                "The planner needs a test, at least 10 repeats, and sizes of at least 5 patients."
            )


@dataclass(frozen=True)
class Rate:
    patients: int
    training_patients: int
    rate: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """One test under one shift."""

    test: str
    shift: str
    by_test_size: list[Rate]
    by_training_size: list[Rate]
    needed: int | None
    """Deployment patients for four detections in five, those for training included."""


@dataclass(frozen=True)
class PowerResult:
    curves: list[Curve]
    false_alarms: dict[str, Rate]
    reference_patients: int
    repeats: int
    alpha: float
    seed: int
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
