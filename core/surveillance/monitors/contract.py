"""What a monitor must provide: a function from the batches so far to what it observed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .signal import SITE, Restart, Signal
from .timeline import REFERENCE, Batch, Timeline


class Window(NamedTuple):
    """Positions in the timeline."""

    baseline: list[int]
    """What is normal."""
    recent: list[int]
    """The batches whose evidence still counts, oldest first. Empty while the baseline is being built."""


@dataclass(frozen=True)
class Watched:
    """What a monitor is shown."""

    timeline: Timeline
    position: int
    """Of the batch to judge. A monitor looks at none after it."""
    number: int
    """Of this look."""
    alpha: float
    """This monitor's share of the false-alarm budget for this look."""
    baseline: Collection[int] = (REFERENCE,)
    """Numbers of batches."""
    restarts: Sequence[Restart] = ()
    fresh: Collection[int] = ()
    """The numbers of the batches that came, or got labels, since the last look."""
    overtime: float = 0.0
    """How long after the last batch incidents were still logged, in batches."""
    explains: Callable[[str], bool] = lambda group: False
    """Whether a change in this group is worth the time that its explanation takes."""
    sees_later_batches: bool = False
    """Whether those after `position` had arrived by this look."""

    @property
    def batch(self) -> Batch:
        return self.timeline.sets[self.position]

    @property
    def all_batches(self) -> list[int]:
        return [
            i for i, each in enumerate(self.timeline.sets[: self.position + 1]) if each.number > REFERENCE
        ]

    @property
    def batches(self) -> list[int]:
        """The positions of those within the horizon."""
        return self.all_batches[-self.timeline.terms.horizon :]

    @property
    def scopes(self) -> list[int]:
        """All cases, then each site that any of those batches has, if there are several sites."""
        patients = self.timeline.tally.patients
        sites = np.flatnonzero(patients[1:, self.batches].any(axis=1)) + 1
        seen = patients[:, : self.position + 1].sum(axis=1)
        return [0, *(sites.tolist() if len(sites) > 1 or (seen[sites] < seen[0] / 2).any() else [])]

    def alpha_of(self, scope: int, scopes: int) -> float:
        """Half for all cases together, and half among the groups."""
        return self.alpha if scopes == 1 else self.alpha / 2 / (scopes - 1 if scope else 1)

    def since_restart(
        self, monitor: str, topic: str, group: str, among: list[int] | None = None
    ) -> list[int]:
        after = max((r.after for r in self.restarts if r.covers(monitor, topic, group)), default=0)
        return [i for i in (self.batches if among is None else among) if self.timeline.sets[i].number > after]

    def accepted(self, monitor: str, topic: str, group: str) -> list[Restart]:
        own = [each for each in self.restarts if each.accepted and each.covers(monitor, topic, group)]
        return sorted(own, key=lambda each: each.after)

    def window(self, monitor: str, topic: str, group: str) -> Window:
        normal = [self.baseline, *(each.accepted for each in self.accepted(monitor, topic, group))][-1]
        baseline = [i for i, each in enumerate(self.timeline.sets) if each.number in normal]
        recent = [i for i in self.since_restart(monitor, topic, group) if i not in baseline]
        return Window(baseline, recent if self.position in recent else [])

    def about(self, signal: Signal, scope: int, span: Sequence[int] = ()) -> Signal:
        """The signal with its site, and with the batches that show it."""
        sets = [self.timeline.sets[i] for i in span]
        signal = replace(signal, group=self.timeline.sites[scope], attribute=SITE) if scope else signal
        if not sets:
            return signal
        return replace(signal, likely_start=sets[0].name, span=tuple(each.number for each in sets))

    def period(self, span: Sequence[int]) -> str:
        first, last = (self.timeline.sets[i].name for i in (span[0], span[-1]))
        return f"'{last}'" if len(span) == 1 else f"'{first}' to '{last}'"

    def why_untested(self, window: Window) -> tuple[str, str] | None:
        """A headline and a message."""
        if self.position in window.baseline:
            return "Building the baseline", "This batch is part of what later ones are compared with."
        if not window.baseline:
            return (
                "No baseline",
                "The batches that show what is normal are gone. Make a new version of the plan.",
            )
        if not window.recent:
            return "Waiting for a new batch", "The evidence started afresh when a finding was closed."
        return None


@dataclass(frozen=True)
class Observation:
    signals: list[Signal]
    notes: Sequence[str] = ()
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Monitor:
    name: str
    share: float
    """Of the false-alarm budget."""
    watch: Callable[[Watched], Observation]


def spans_of(batches: int) -> list[int]:
    """How many of the latest batches are tested together: 1, 2, 4 and so on, and all."""
    return sorted({min(2**power, batches) for power in range(8)})
