"""What a monitor must provide: a function from the batches so far to what it observed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...cases.cases import Cases
from ...checks.shift.result import ShiftResult
from ...verdicts import Level

if TYPE_CHECKING:  # A plan brings the database with it, and `watch` needs none.
    from ..plan import Terms

IMAGES = "images"
"""The monitor that every plan has had from the start, and whose evidence the timeline draws."""


@dataclass(frozen=True)
class Signal:
    """One thing that a monitor says of a batch. Plain values only, and none that could point at a patient."""

    monitor: str
    level: Level
    headline: str
    message: str = ""
    group: str = ""
    """Such as a site; empty for all cases."""
    pvalue: float = 1.0
    alarm_line: float = 0.0
    likely_start: str = ""
    """For an alarm: the batch from which it shows."""
    shift: ShiftResult | None = None
    """For an alarm on images: the batches from the likely start against the reference, with the explanation."""


@dataclass(frozen=True)
class Watched:
    """What a monitor is shown. The sets have the model's outputs."""

    terms: "Terms"
    reference: Cases
    batches: Sequence[Cases]
    """Those whose evidence still counts, with the new one last."""
    number: int
    """Of the new batch, within this version of the plan."""
    alpha: float
    """This monitor's share of the false-alarm budget for this batch."""


@dataclass(frozen=True)
class Observation:
    signals: list[Signal]
    notes: Sequence[str] = ()
    versions: dict[str, str] = field(default_factory=dict)


Monitor = Callable[[Watched], Observation]
