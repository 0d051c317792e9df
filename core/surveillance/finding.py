"""What people record about an alarm, a change or a concern. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass
from datetime import date, datetime

from ..store.actor import Right
from ..store.trail import Event
from ..verdicts import Level
from .monitors.signal import BETWEEN_BATCHES, IMAGES

FINDING_FIELDS = {
    "owner": "Owner",
    "due": "Due date",
    "root_cause": "Root cause",
    "benefit_risk": "Effect on benefit and risk",
    "action": "Action, or why none is needed",
}


@dataclass(frozen=True)
class LateText:
    """What someone saved just after another person had closed the finding."""

    who: str
    when: datetime
    text: str


@dataclass(frozen=True)
class Finding:
    id: str
    plan: str
    plan_version: int
    run: str
    """The look that raised it, which holds the explanation. Empty if a person opened it."""
    title: str
    opened: datetime
    owner: str = ""
    due: date | None = None
    root_cause: str = ""
    benefit_risk: str = ""
    action: str = ""
    closed: datetime | None = None
    closed_by: str = ""
    closed_after_look: int = 0
    """Evidence starts afresh after this look."""
    level: Level = Level.ALARM
    monitor: str = IMAGES
    """With `topic` and `group`, the signal that it is about. Empty if a person opened it."""
    topic: str = ""
    group: str = ""
    span: tuple[int, ...] = ()
    """The numbers of the batches that showed it."""
    description: str = ""
    accepted: str = ""
    """Why the change was accepted as the new normal, if it was."""
    late_texts: tuple[LateText, ...] = ()

    @property
    def can_be_accepted(self) -> bool:
        """A missed claim or too many incidents cannot become normal."""
        return bool(self.monitor) and self.monitor not in BETWEEN_BATCHES

    def days_overdue(self, today: date) -> int:
        return max((today - self.due).days, 0) if self.due and not self.closed else 0


class FindingChanged(Event[Finding]):
    kind, right = "finding", Right.DECIDE


class FindingOpened(Event[Finding]):
    """By an alarm, and so by whoever added the batch."""

    kind, right = "finding", Right.RUN_CHECKS
