"""Fetch from the PACS: a set by its name, or a plan's months, which it then counts."""

from dataclasses import dataclass, replace
from datetime import timedelta

from ..cases.accounting import NO_CASE
from ..cases.report_items import settled_meanings
from ..errors import InputError, TemporaryError, explain
from ..files import digest_of
from ..intake.pacs.client import Pacs
from ..intake.pacs.query import Query
from ..intake.pacs.server import named_server
from ..intake.source import Reading
from ..store.pulling import Puller, Tally, set_to_pull, widened
from ..store.set_revisions import change_reading
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.turns import in_turn
from ..store.workspace import Workspace
from ..wording import count, listing
from .batches import Arrivals, counting, refuse_if_retired
from .plan import Plan
from .plans import plans_resting_on
from .receiving import Offer
from .source import Fetch, MonthFetched
from .sources import pulled_months, save_items
from .status import PlanStatus, status_of

LOOK_BACK = timedelta(35)
"""A month is asked for again until this long after its end, or after the last change to it."""
_MOST_FAILED = 0.05
_KEPT = "What was fetched is kept, and the next pull goes on from there."
_WAITING = "Waiting for another pull"


@dataclass(frozen=True)
class PulledSet:
    stored: StoredSet
    tally: Tally

    def whole(self) -> StoredSet:
        if self.tally.failed:
            raise TemporaryError(failure_of(self.tally))
        return self.stored


def said(tally: Tally) -> str:
    completed = f", and {tally.completed:,} got a late report or image" if tally.completed else ""
    return f"The PACS lists {count(tally.listed, 'study')} for the days asked: {tally.new:,} new{completed}."


def failure_of(tally: Tally) -> str:
    return (
        f"{count(tally.failed, 'study')} could not be fetched. {tally.failure} {_KEPT}"
        if tally.failed
        else ""
    )


def pull_set(workspace: Workspace, name: str, query: Query | None, reading: Reading) -> PulledSet:
    """A new set, or the one of that name again. Without a `query`, it keeps its own."""
    sets, pacs = Sets(workspace), Pacs(named_server())
    name = " ".join(name.split())
    with in_turn(workspace.home, f"pull-{digest_of(name.encode())[:12]}", _WAITING):
        wanted = _wanted(sets, name, query, replace(reading, items={}))
        try:
            tally = (puller := Puller(sets, pacs, wanted)).pull()
        except TemporaryError as error:
            raise TemporaryError(f"{error} {_KEPT}") from error
        if (stored := puller.stored) is None:
            raise InputError(
                f"The PACS at {pacs.server.host} has no such study: {wanted.query}. "
                "Check the days, the modality and the description."
            )
        if reading.items and stored.accounting:
            items = settled_meanings(
                sets.open(stored).report_items, reading.items, stored.reading.items, stored.name
            )
            if items != stored.reading.items:
                change_reading(sets, stored, replace(stored.reading, items=items))
        return PulledSet(sets.find(stored.id), tally)


def _wanted(sets: Sets, name: str, query: Query | None, reading: Reading) -> StoredSet:
    if query:
        query.check()
    if not sets.look_up(name):
        if not query:
            raise InputError(
                f"There is no set '{name}' yet. Say from which day its studies are to be fetched."
            )
        return set_to_pull(sets.free_name(name), query, reading)
    stored = sets.find(name)
    if plans := plans_resting_on(sets.workspace, stored):
        raise InputError(
            f"'{name}' is the reference of {listing(repr(each.name) for each in plans)}, so it must not grow. "
            "Fetch into another set."
        )
    stored = widened(sets, stored, query) if query and not stored.plan else stored
    if not stored.query or stored.plan or query not in (None, stored.query):
        held = f", with other studies: {stored.query}" if stored.query else ""
        raise InputError(
            f"There is a set '{name}' already{held}. Choose another name, or delete that set first."
        )
    return stored


def pull_for_plan(
    workspace: Workspace,
    plan: Plan,
    reading: Reading | None = None,
    *,
    all_months: bool = False,
    again: bool = False,
) -> Arrivals:
    """`reading.items`, if any, become the plan's."""
    pacs, reading = Pacs(named_server()), reading or Reading()
    with in_turn(workspace.home, f"pull-{plan.id}", _WAITING):
        months = _Months(workspace, status_of(workspace, plan.id), pacs)
        months.fetch(replace(reading, items=months.status.report_items or {}), all_months=all_months)
        if reading.items:
            save_items(workspace, months.status, reading.items)
        with counting(workspace, plan) as counter:
            due = months.due()
            counter.arrivals.fetched = months.fetched
            counter.arrivals.messages += months.messages
            counter.arrivals.passing_failures += months.failures
            counter.arrivals.failures += months.emptiness()
            for stored in due:
                try:
                    assert stored.query
                    counter.take(
                        stored, Offer(by_month=True, period=stored.query.since.replace(day=1), again=again)
                    )
                except InputError as error:  # Later months wait too, or they would find this one missing.
                    counter.arrivals.failures.append(
                        f"{stored.name} was not counted, and later months wait. {explain(error)}"
                    )
                    break
    return counter.arrivals


class _Months:
    """A plan has a set for each month, so that old months never change and can be deleted."""

    def __init__(self, workspace: Workspace, status: PlanStatus, pacs: Pacs) -> None:
        refuse_if_retired(status)
        if not status.source.query:
            raise InputError(
                f"The plan '{status.plan.name}' has no source yet. Say from which day its studies are to be fetched."
            )
        self.workspace, self.sets, self.status, self.pacs = workspace, Sets(workspace), status, pacs
        self.queries = {f"{each.since:%Y-%m}": each for each in status.source.query.months()}
        self.messages, self.failures, self.unfinished = list[str](), list[str](), set[str]()

    def fetch(self, reading: Reading, *, all_months: bool) -> None:
        stored, total, plan = pulled_months(self.sets, self.status.plan), Tally(), self.status.plan
        for month, query in self.queries.items():
            last = self.status.fetches.get(month)
            if month not in stored and last and last.set and last.query == query:
                if self.sets.look_up(last.set):
                    self.sets.find(last.set)  # It is damaged, which this says.
                continue  # A person deleted it.
            if month in stored:
                stored[month] = widened(self.sets, stored[month], query)
            wanted = stored.get(month) or set_to_pull(f"{plan.name[:80]}, {month}", query, reading, plan.id)
            is_open = not last or last.failed or last.query != wanted.query
            if not (
                all_months
                or is_open
                or (last and self.status.today <= max(query.last_day, last.day) + LOOK_BACK)
            ):
                continue
            try:
                tally = (puller := Puller(self.sets, self.pacs, wanted)).pull()
            except TemporaryError as error:
                self.unfinished.add(month)
                self.failures.append(
                    f"{month} and any later months are not complete. {explain(error)} {_KEPT}"
                )
                break
            self._note(month, wanted, puller.stored, tally)
            total = Tally(
                total.listed + tally.listed, total.new + tally.new, total.completed + tally.completed
            )
        self.fetched = said(total) if total.listed or not self.failures else ""
        if others := [
            month for month, each in stored.items() if self.queries.get(month, each.query) != each.query
        ]:
            self.messages.append(
                f"{listing(others)} began under an earlier source, which still holds there. To fetch a month "
                "anew, withdraw its batch, delete its set, and pull with the withdrawn cases counted again."
            )

    def _note(self, month: str, wanted: StoredSet, stored: StoredSet | None, tally: Tally) -> None:
        assert wanted.query
        last, plan = self.status.fetches.get(month), self.status.plan
        if tally.failed:
            self.failures.append(f"{month}: {failure_of(tally)}")
            # A few studies that fail pull after pull must not end the surveillance.
            if not (last and last.failed and tally.failed <= max(_MOST_FAILED * tally.listed, 1)):
                self.unfinished.add(month)
        fetch = Fetch(
            wanted.query, stored.id if stored else "", tally.listed, tally.failed, self.status.today
        )
        if not last or tally.new or tally.completed or replace(last, day=fetch.day) != fetch:
            self.workspace.record(
                MonthFetched(f"{plan.id} {month}", f"Fetched {month} for the plan {plan.name}", fetch)
            )

    def emptiness(self) -> list[str]:
        """A slip in the description would otherwise pass for a quiet month, every month."""
        fetches = status_of(self.workspace, self.status.plan.id).fetches
        over = [month for month, query in self.queries.items() if query.last_day < self.status.today]
        if self.failures or not over or any(fetches[month].set for month in self.queries if month in fetches):
            return []
        return [
            f"The PACS has no such study: {self.status.source.query}. Check the days, the modality and the description."
        ]

    def due(self) -> list[StoredSet]:
        """Those that are over and complete, and have changed since the plan took them."""
        stored, found, wait = (
            pulled_months(self.sets, self.status.plan),
            [],
            timedelta(self.status.source.days_to_wait),
        )
        for month, query in self.queries.items():
            if month in self.unfinished:
                break
            if not (own := stored.get(month)) or not own.arrivals:
                continue
            day = (query.since.replace(day=28) + timedelta(4)).replace(day=1) + wait
            if self.status.today < day:
                self.messages.append(
                    f"{month} is counted from {day}, when its last reports have had time to arrive."
                )
            elif not self._is_taken(own):
                found.append(own)
        return found

    def _is_taken(self, stored: StoredSet) -> bool:
        if not (counts := stored.accounting):
            return False
        received = sum(
            each.received for each in self.status.deliveries if each.set == stored.id and not each.closed
        )
        return received == counts.used + sum(n for kind, n in counts.skipped.items() if kind not in NO_CASE)
