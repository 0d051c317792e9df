"""What a plan makes of one batch. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass, field
from datetime import date

from ..checks.subgroups.result import SubgroupResult
from ..verdicts import Level, gravity
from .monitors.contract import IMAGES, Signal


@dataclass(frozen=True)
class LookResult:
    plan_version: int
    number: int
    """Within this version of the plan, from 1."""
    batch: str
    day: date
    """Of the batch's latest image if it has dates, otherwise of its arrival."""
    signals: list[Signal]
    triage: dict[str, int] = field(default_factory=dict)
    performance: SubgroupResult | None = None
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def leading(self) -> Signal:
        return min(self.signals, key=lambda signal: gravity(signal.level))

    @property
    def alarm(self) -> bool:
        return self.leading.level is Level.ALARM

    @property
    def images(self) -> Signal:
        return next(signal for signal in self.signals if signal.monitor == IMAGES)
