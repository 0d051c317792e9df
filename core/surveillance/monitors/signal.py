"""What monitors say. Plain values only, as they are stored as JSON, and none that could point at a patient."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...checks.shift.result import ShiftResult
from ...verdicts import Level
from ...wording import capitalised, group_key, spoken

RESULTS, PERFORMANCE, IMAGES, VOLUME, INCIDENTS = "results", "performance", "images", "volume", "incidents"
TITLES = {
    RESULTS: "Results",
    PERFORMANCE: "Performance",
    IMAGES: "Images and patients",
    VOLUME: "Volume",
    INCIDENTS: "Incidents",
}
BETWEEN_BATCHES = (PERFORMANCE, INCIDENTS)
"""Their evidence can change without a batch."""
SITE = "site"
ANSWERS, ARRIVALS = "answers", "arrivals"
"""The topics that control charts mark."""


def title_of(monitor: str) -> str:
    return TITLES.get(monitor, capitalised(monitor))


def in_order(monitors: Iterable[str]) -> list[str]:
    """The usual ones, and then any others among these."""
    return list(dict.fromkeys([*TITLES, *monitors]))


@dataclass(frozen=True)
class Signal:
    monitor: str
    level: Level
    headline: str
    message: str = ""
    group: str = ""
    """Such as a site's name; empty for all cases."""
    attribute: str = ""
    """What kind of group that is, such as SITE or "sex"."""
    topic: str = ""
    """Which of its monitor's questions it answers, such as one claim. Each topic gets a finding of its own."""
    pvalue: float = 1.0
    alarm_line: float = 0.0
    likely_start: str = ""
    """For a change or an alarm: the name of the batch from which it shows."""
    span: tuple[int, ...] = ()
    """And the numbers of all the batches that show it."""
    absent: tuple[str, ...] = ()
    """The months that it found missing."""
    shift: ShiftResult | None = None
    """For a change of images: those batches against the baseline, with the explanation."""

    @staticmethod
    def topic_of(condition: str, topic: str) -> str:
        return f"{condition}:{topic}" if condition else topic

    def of_condition(self, condition: str) -> "Signal":
        if not condition:
            return self
        headline = f"{capitalised(spoken(condition))}: {self.headline[:1].lower()}{self.headline[1:]}"
        return replace(
            self, topic=self.topic_of(condition, self.topic), headline=headline.replace("aUC", "AUC")
        )

    @property
    def title(self) -> str:
        return self.headline + self.where

    @property
    def where(self) -> str:
        """It can end a sentence, and is empty for all cases."""
        if not self.group:
            return ""
        return f" at {self.group}" if self.attribute == SITE else f" for {self.attribute} {self.group}"


@dataclass(frozen=True)
class Restart:
    """A finding was closed, so the evidence on its subject starts afresh."""

    monitor: str
    topic: str
    group: str
    after: int
    """The number of the last look before that."""
    accepted: tuple[int, ...] = ()
    """If people accepted the change: the batches that show what is normal from now on."""

    def covers(self, monitor: str, topic: str, group: str) -> bool:
        """All cases together include every group, so their evidence restarts with any group's."""
        same_group = "" in (self.group, group) or group_key(self.group) == group_key(group)
        return (self.monitor, self.topic) == (monitor, topic) and same_group
