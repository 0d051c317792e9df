"""What a plan makes of a batch, or of labels and incidents that came later. Plain values only, stored as JSON."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from ..checks.subgroups.result import SubgroupResult
from ..verdicts import Level, gravity
from .monitors.signal import IMAGES, Signal

CASES, FLAGGED, NO_RESULT = "cases", "flagged", "no result"


class Occasion(StrEnum):
    BATCH = "batch"
    LABELS = "labels"
    RESULTS = "results"
    INCIDENT = "incident"
    WITHDRAWAL = "withdrawal"
    NEW_MONITORS = "new monitors"


@dataclass(frozen=True)
class Measure:
    """One point of a control chart."""

    name: str
    """CASES, FLAGGED, NO_RESULT, or a metric such as "sensitivity"."""
    condition: str
    site: str
    value: float
    low: float
    high: float
    cases: int


@dataclass(frozen=True)
class LookResult:
    plan_version: int
    number: int
    """Within this version of the plan, from 1. A batch is known by the number of the look that counted it."""
    batch: str
    """The one that was judged: the new one, or else the latest."""
    day: date
    """Of that batch's latest case if it has dates, otherwise of its arrival."""
    signals: list[Signal]
    triage: dict[str, int] = field(default_factory=dict)
    performance: SubgroupResult | None = None
    """Only in a look of format 2. Later ones have `measures`."""
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    occasion: Occasion = Occasion.BATCH
    monitors: tuple[str, ...] = (IMAGES,)
    first_day: date | None = None
    """None if the batch has no dates."""
    late: bool = False
    """Whether batches of later dates had been counted before it."""
    deliveries: dict[str, int] = field(default_factory=dict)
    """How many of the batch's cases came with each."""
    source: str = ""
    """The names of their sets."""
    lost: dict[str, int] = field(default_factory=dict)
    measures: dict[int, list[Measure]] = field(default_factory=dict)
    """By the number of each batch that is new, or has other labels than before. 0 is the reference."""
    inputs: dict[str, str] = field(default_factory=dict)
    """What it had seen of labels, incidents and withdrawals. When they differ, a new look is due."""

    @property
    def leading(self) -> Signal | None:
        return leading_of(self.signals)

    @property
    def level(self) -> Level:
        return self.leading.level if self.leading else Level.UNKNOWN

    @property
    def images(self) -> Signal | None:
        return next((each for each in self.signals if each.monitor == IMAGES and not each.group), None)


def leading_of(signals: list[Signal]) -> Signal | None:
    """The gravest, and of those one about all cases."""
    return min(signals, key=lambda signal: (gravity(signal.level), bool(signal.group)), default=None)
