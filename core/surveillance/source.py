"""Where a plan's batches come from, and how their reports are read. Plain values only, as they are stored as JSON.

It is no term of the plan, so it can be added to one that runs without starting its evidence afresh.
"""

from dataclasses import dataclass
from datetime import date

from ..intake.pacs.query import Query
from ..store.actor import Right
from ..store.trail import Event

MOST_DAYS_TO_WAIT = 28


@dataclass(frozen=True)
class PlanSource:
    query: Query | None = None
    days_to_wait: int = 3
    """After a month's end, for its last reports."""
    items: dict[str, str] | None = None
    """As for `Reading`. None until a person has said."""


class SourceChanged(Event[PlanSource]):
    kind, right = "source", Right.MANAGE_PLANS


@dataclass(frozen=True)
class Fetch:
    """How one month stood when a pull last changed it."""

    query: Query
    set: str
    """Empty while the PACS has no study for it."""
    studies: int
    failed: int
    day: date


class MonthFetched(Event[Fetch]):
    """Its subject is the plan's ID, a space and the month."""

    kind, right = "fetch", Right.MANAGE_DATA
