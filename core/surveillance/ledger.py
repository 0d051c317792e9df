"""What was handed to a plan, and what became of it: counted, waiting, excluded with a reason, or withdrawn."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from ..cases.accounting import NO_CASE
from ..store.actor import Right
from ..store.run import Run
from ..store.trail import Event
from .look import LookResult, Occasion

FATES = ("received", "counted", "waiting", "excluded", "withdrawn")
"""The first is the sum of the others."""


@dataclass(frozen=True)
class Delivery:
    """The part of a set that was new to the plan. Its pictures are in the table `received`."""

    id: str
    set: str
    source: str
    """The set's name, as it may be recorded."""
    arrived: datetime
    unit: str
    received: int
    excluded: dict[str, int]
    """By reason."""
    fingerprint: str = ""
    by_month: bool = False
    period: date | None = None
    """The month of its cases that have no date."""
    closed: bool = False
    """Its set is gone, so what still waited is excluded, and may be handed in again."""


class Delivered(Event[Delivery]):
    """Its subject is the plan's ID, a space and the delivery's."""

    kind, right = "delivery", Right.RUN_CHECKS


@dataclass(frozen=True)
class Withdrawal:
    reason: str
    who: str
    when: datetime


class Withdrawn(Event[Withdrawal]):
    """Of a batch or an incident. Its subject is the plan's ID, a space and the run's or the incident's."""

    kind, right = "withdrawal", Right.MANAGE_PLANS


@dataclass(frozen=True)
class Account:
    delivery: Delivery
    runs: list[str]
    counted: int
    withdrawn: int

    @property
    def excluded(self) -> int:
        return sum(self.delivery.excluded.values())

    @property
    def waiting(self) -> int:
        return self.delivery.received - self.excluded - self.counted - self.withdrawn


def accounts_of(
    deliveries: Iterable[Delivery],
    looks: Sequence[tuple[Run, LookResult]],
    withdrawn: Mapping[str, Withdrawal],
) -> list[Account]:
    """Oldest first. A batch of format 2 is a delivery of its own."""
    batches = [(run, look) for run, look in looks if look.occasion is Occasion.BATCH]
    earlier = [_as_delivery(run) for run, look in batches if not look.deliveries]
    shares = {run.id: look.deliveries or {run.id: run.sets[-1].accounting.used} for run, look in batches}
    accounts = []
    for delivery in (*earlier, *deliveries):
        own = {run: parts[delivery.id] for run, parts in shares.items() if delivery.id in parts}
        taken_back = sum(number for run, number in own.items() if run in withdrawn)
        accounts.append(Account(delivery, list(own), sum(own.values()) - taken_back, taken_back))
    return accounts


def _as_delivery(run: Run) -> Delivery:
    summary, counts = run.sets[-1], run.sets[-1].accounting
    excluded = {kind: number for kind, number in counts.skipped.items() if kind not in NO_CASE}
    received = counts.used + sum(excluded.values())
    return Delivery(run.id, summary.id, summary.name, run.created, counts.unit, received, excluded)


def totals_of(accounts: Iterable[Account]) -> Counter[str]:
    totals = Counter[str]()
    for each in accounts:
        parts = {name: getattr(each, name) for name in FATES[1:]}
        totals.update(received=each.delivery.received, **parts)
    return totals
