"""A plan, and what people record about it. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass
from datetime import datetime

from ..store.actor import Right
from ..store.trail import Event
from .terms import Terms


@dataclass(frozen=True)
class Plan:
    id: str
    name: str
    version: int
    terms: Terms
    reference_name: str
    reason: str
    created: datetime
    author: str
    monitors: tuple[str, ...] = ("images",)
    """Those that existed when it was saved. It gains later ones, which the trail then records."""


class PlanSaved(Event[Plan]):
    kind, right = "plan", Right.MANAGE_PLANS


class MonitorsAdded(Event[list[str]]):
    kind, right = "monitors", Right.RUN_CHECKS


@dataclass(frozen=True)
class Retirement:
    version: int
    """A later version brings the plan back."""
    reason: str
    who: str
    when: datetime
    unlisted: bool = False
    """For the example's plan, once that is removed. Its runs stay in the history."""


class PlanRetired(Event[Retirement]):
    kind, right = "retirement", Right.MANAGE_PLANS
