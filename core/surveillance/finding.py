"""What people record about an alarm. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass
from datetime import date, datetime

from ..store.actor import Right
from ..store.trail import Event

FINDING_FIELDS = {
    "owner": "Owner",
    "due": "Due date",
    "root_cause": "Root cause",
    "benefit_risk": "Effect on benefit and risk",
    "action": "Action, or why none is needed",
}


@dataclass(frozen=True)
class Finding:
    id: str
    plan: str
    plan_version: int
    run: str
    """The look that raised it, which holds the explanation."""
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


class FindingChanged(Event[Finding]):
    kind, right = "finding", Right.DECIDE


class FindingOpened(Event[Finding]):
    """By an alarm, and so by whoever added the batch."""

    kind, right = "finding", Right.RUN_CHECKS
