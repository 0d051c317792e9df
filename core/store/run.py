"""A run: the request for it, and its record."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..cases.accounting import Accounting
from ..cases.cases import Cases
from ..verdicts import Level


@dataclass(frozen=True)
class Request:
    """All that a check needs, as plain data, so that it can be stored and made again."""

    kind: str
    sets: dict[str, str]
    """A set's ID for each role, the reference first."""
    options: Any
    """The check's own dataclass, or its fields."""
    model: str = ""
    """A model's ID; empty for the scores in the tables."""
    plan: str | None = None
    """The ID of the plan that it serves, if any."""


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
    stand_in: bool = False
    """Whether the model in this run was a stand-in."""

    @classmethod
    def of(cls, role: str, set_id: str, images: Cases, *, stand_in: bool) -> "SetSummary":
        months = images.table["date"].dropna().dt.strftime("%Y-%m") if "date" in images.table else []
        return cls(
            role=role,
            id=set_id,
            name=images.recorded_name,
            accounting=images.accounting(),
            patient_rule=images.patient_rule,
            period=" to ".join(dict.fromkeys((min(months), max(months)))) if len(months) else "",
            synthetic=images.synthetic,
            fingerprint=images.fingerprint,
            stand_in=stand_in,
        )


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
    def scope(self) -> str:
        return "Under a plan." if self.plan else "Exploratory, outside any plan."
