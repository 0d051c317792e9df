"""A recorded run, as the store keeps it and the report draws it."""

from dataclasses import dataclass
from datetime import datetime

from .images.accounting import Accounting
from .verdicts import Level


@dataclass(frozen=True)
class SetSummary:
    """An image set as it was at the time of a run. It names no patient and no file."""

    role: str
    id: str
    name: str
    accounting: Accounting
    patient_rule: str
    period: str
    synthetic: bool
    fingerprint: str


@dataclass(frozen=True)
class Run:
    id: str
    kind: str
    created: datetime
    title: str
    level: Level | None
    """None for a study that informs, and gives no verdict."""
    headline: str
    sets: list[SetSummary]
    plan: str | None = None
    """None for an exploratory run."""
    result: str = ""
    """JSON. Empty in a listing."""

    @property
    def standing(self) -> str:
        return "Under a plan." if self.plan else "Exploratory, outside any plan."
