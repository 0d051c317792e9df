"""Where a plan stands."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import takewhile

from ..files import now
from ..store.database import Connection
from ..store.run import Run, SetSummary
from ..store.runs import runs_of_plan
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.trail import Event, digest, events, latest_values
from ..store.workspace import Workspace
from ..verdicts import Level, gravity
from .finding import Finding, FindingChanged
from .incident import Incident, IncidentLogged
from .ledger import Account, Delivered, Delivery, Withdrawal, Withdrawn, accounts_of
from .look import LookResult, Occasion, leading_of
from .look_report import LOOK
from .monitors.signal import BETWEEN_BATCHES, PERFORMANCE, Restart, Signal, in_order
from .plan import Plan, PlanRetired, PlanSaved, Retirement
from .source import Fetch, MonthFetched, PlanSource, SourceChanged

type Looked = tuple[Run, LookResult]
INCIDENTS_SEEN, WITHDRAWALS_SEEN = "incidents", "withdrawals"


@dataclass(frozen=True)
class PlanStatus:
    """All that is known about one plan."""

    versions: list[Plan]
    looks: list[Looked]
    """In the order in which they were made."""
    findings: list[Finding]
    deliveries: list[Delivery]
    withdrawn: dict[str, Withdrawal]
    """By the ID of a batch's run, or of an incident."""
    logged: list[Incident]
    retirement: Retirement | None
    today: date
    source: PlanSource = field(default_factory=PlanSource)
    fetches: dict[str, Fetch] = field(default_factory=dict)
    """By month."""
    sets: dict[str, StoredSet] = field(default_factory=dict)
    """The workspace's, by ID."""

    @property
    def plan(self) -> Plan:
        return self.versions[-1]

    @property
    def report_items(self) -> dict[str, str] | None:
        """What the items of reports mean: the plan's own word, or its reference's. None if nobody has said."""
        reference = self._root(self.plan.terms.reference)
        inherited = reference.reading.items if reference else {}
        return inherited or None if self.source.items is None else self.source.items

    @property
    def is_retired(self) -> bool:
        return self.retirement is not None and self.retirement.version == self.plan.version

    @cached_property
    def batches(self) -> list[Looked]:
        """Of every version, in the order of their dates, without those that were withdrawn."""
        counted = [
            (r, look)
            for r, look in self.looks
            if look.occasion is Occasion.BATCH and r.id not in self.withdrawn
        ]
        return sorted(counted, key=lambda each: (each[1].day, each[1].plan_version, each[1].number))

    def looks_of(self, version: int) -> list[Looked]:
        return [each for each in self.looks if each[1].plan_version == version]

    def batches_of(self, version: int) -> list[Looked]:
        return [each for each in self.batches if each[1].plan_version == version]

    def first_batches(self, version: int) -> list[Looked]:
        """Those of a baseline from the field. A new version keeps them, or it would learn a fault as normal.

        It starts anew only with another version of the device, another reference or another number of batches.
        """

        def basis(number: int) -> tuple[object, ...]:
            terms = self.versions[number - 1].terms
            return terms.device.model_version, terms.reference, terms.baseline_batches

        alike = list(takewhile(lambda number: basis(number) == basis(version), range(version, 0, -1)))
        own = sorted(
            (each for each in self.batches if each[1].plan_version in alike),
            key=lambda each: (each[1].plan_version, each[1].number),
        )
        return own[: self.versions[version - 1].terms.baseline_batches]

    @property
    def current_batches(self) -> list[Looked]:
        return self.batches_of(self.plan.version)

    @cached_property
    def accounts(self) -> list[Account]:
        return accounts_of(self.deliveries, self.looks, self.withdrawn)

    @property
    def incidents(self) -> list[Incident]:
        return [each for each in self.logged if each.id not in self.withdrawn]

    @property
    def open_findings(self) -> list[Finding]:
        """The gravest first."""
        return sorted(
            (each for each in self.findings if each.closed is None), key=lambda each: gravity(each.level)
        )

    @property
    def batch_due(self) -> date:
        latest = max([self.plan.created, *(run.created for run, _ in self.batches)]).date()
        # A plan that pulls cannot count a month before its days of waiting are over.
        waiting = self.source.days_to_wait if self.source.query else 0
        return latest + timedelta(
            min(self.plan.terms.days_between_batches + waiting, (date.max - latest).days)
        )

    @property
    def days_overdue(self) -> int:
        return 0 if self.is_retired else max((self.today - self.batch_due).days, 0)

    def restarts(self, version: int) -> list[Restart]:
        closed = [
            each for each in self.findings if each.closed and each.monitor and each.plan_version == version
        ]
        # A finding that rested on a withdrawn batch or on withdrawn labels sets no evidence aside.
        void = {*self.withdrawn, *(run.id for run, _ in self.looks if self._lost_its_labels(run))}
        closed = [
            each
            for each in closed
            if each.run not in void or (each.monitor != PERFORMANCE and each.run not in self.withdrawn)
        ]
        return [
            Restart(each.monitor, each.topic, each.group, each.closed_after_look, self._accepted_by(each))
            for each in closed
        ]

    def _accepted_by(self, finding: Finding) -> tuple[int, ...]:
        """The batches that showed the change, and those that were counted until it was accepted."""
        if not finding.accepted:
            return ()
        first = next(look.number for run, look in self.looks if run.id == finding.run)
        numbers = (look.number for _, look in self.batches_of(finding.plan_version))
        return tuple(n for n in numbers if n in finding.span or first <= n <= finding.closed_after_look)

    def inputs(self, version: int) -> dict[str, str]:
        """All that can change the evidence without a new batch: each set's labels, incidents and withdrawals."""
        batches = [run for run, look in self.looks_of(version) if look.occasion is Occasion.BATCH]
        found = {
            each.id: self.labels_state(each.id)
            for run in batches
            if run.id not in self.withdrawn
            for each in field_sets(run)
        }
        return found | {
            INCIDENTS_SEEN: digest(
                [each.id for each in self.incidents] if version == self.plan.version else []
            )[:12],
            WITHDRAWALS_SEEN: str(sum(run.id in self.withdrawn for run in batches)),
        }

    def _root(self, set_id: str) -> StoredSet | None:
        stored = self.sets.get(set_id)
        return self._root(stored.parent) if stored and stored.parent else stored

    def still_stands(self, run: Run, signal: Signal) -> bool:
        """False once what it rested on was withdrawn, or the month that it missed has come."""
        if signal.absent:
            days = [(look.first_day, look.day) for _, look in self.batches if look.first_day]
            return not all(
                any(f"{first:%Y-%m}" <= month <= f"{last:%Y-%m}" for first, last in days)
                for month in signal.absent
            )
        return run.id not in self.withdrawn and not (
            signal.monitor == PERFORMANCE and self._lost_its_labels(run)
        )

    def _lost_its_labels(self, run: Run) -> bool:
        """Whether an import that this look saw was withdrawn afterwards. A later look then judged without it."""
        roots = filter(
            None, (self._root(each.id) for earlier, _ in self.batches for each in field_sets(earlier))
        )
        return any(
            each.withdrawn and each.arrived <= run.created < each.withdrawn
            for root in roots
            for each in root.labels
        )

    def labels_state(self, set_id: str) -> str:
        """And after a space, that of the results from its reports."""
        if (stored := self._root(set_id)) is None:
            return ""
        labels = digest(
            [each.id for each in stored.labels if not each.withdrawn], len(stored.earlier_readings)
        )
        results = digest(stored.reading.items, sum(each.reports for each in stored.arrivals))
        return labels[:12] + (f" {results[:6]}" if stored.reading.items else "")

    def has_unseen_results(self, version: int) -> bool:
        """Whether reports came, or are read differently, since the last look."""
        seen, inputs = self.looks_of(version)[-1][1].inputs, self.inputs(version)
        return any(
            seen.get(key, "").partition(" ")[2] != inputs[key].partition(" ")[2]
            for key in self.unseen(version)
        )

    def unseen(self, version: int) -> list[str]:
        """The keys of `inputs` that changed since the last look. A deleted set takes no evidence back."""
        if not self.batches_of(version):
            return []
        seen, inputs = self.looks_of(version)[-1][1].inputs, self.inputs(version)
        ignored = () if version == self.plan.version else (INCIDENTS_SEEN, WITHDRAWALS_SEEN)
        if not seen and ignored:  # An earlier version of format 2 gets a look only once labels come.
            return [key for key in inputs if key in self.sets and self.sets[key].labels]
        return [
            key for key, state in inputs.items() if state and seen.get(key) != state and key not in ignored
        ]

    @cached_property
    def signals(self) -> list[Signal]:
        """What each monitor last said under the current version. A closed finding's signal waits for a new batch."""
        found: dict[str, list[Signal]] = {}
        restarts = self.restarts(self.plan.version)
        for run, look in self.looks_of(self.plan.version) if self.current_batches else ():
            for name in look.monitors if run.id not in self.withdrawn else ():
                if name in BETWEEN_BATCHES or not look.late:
                    found[name] = [
                        _after(restarts, look, each) for each in look.signals if each.monitor == name
                    ]
        return [signal for name in in_order(found) for signal in found.get(name, ())]

    @property
    def obstacle(self) -> str:
        """Why the plan watches nothing, or less than its signals suggest."""
        terms = self.plan.terms
        obstacles = {
            "Retired": self.is_retired,
            "Its reference was deleted": terms.reference and terms.reference not in self.sets,
            "A batch is overdue": self.days_overdue,
            "Waiting for the first batch": not self.current_batches,
            "A new look is due": any(self.unseen(each.version) for each in self.versions),
        }
        return next((headline for headline, holds in obstacles.items() if holds), "")

    @property
    def state(self) -> tuple[Level, str]:
        """An open finding speaks for the signals that it covers."""
        found, leading = self.open_findings, leading_of(self.signals)
        covered = gravity(found[0].level if found else Level.UNKNOWN)
        if leading and gravity(leading.level) < covered and not self.is_retired:
            return leading.level, leading.title
        if found:
            return found[0].level, found[0].title
        if self.obstacle or leading is None:
            return Level.UNKNOWN, self.obstacle or "Nothing was tested"
        if leading.level is Level.UNKNOWN:
            return Level.UNKNOWN, "No alarm, but some evidence is lacking"
        return Level.NONE, f"No monitor found a fault, in cases up to {self.current_batches[-1][1].day}"


def _after(restarts: list[Restart], look: LookResult, signal: Signal) -> Signal:
    closing = [
        r for r in restarts if r.after >= look.number and r.covers(signal.monitor, signal.topic, signal.group)
    ]
    if not (closing and signal.level.needs_a_person):
        return signal
    headline = "Change accepted" if closing[-1].accepted else "Finding closed"
    message = f"{signal.headline}. The evidence starts afresh with the next batch."
    return replace(signal, level=Level.UNKNOWN, headline=headline, message=message)


def field_sets(run: Run) -> list[SetSummary]:
    return [each for each in run.sets if each.role != "reference"]


def status_of(workspace: Workspace, plan_id: str) -> PlanStatus:
    sets = {stored.id: stored for stored in Sets(workspace).all()}
    with workspace.reading() as connection:
        return replace(read_status(connection, plan_id), sets=sets)


def read_status(connection: Connection, plan_id: str) -> PlanStatus:
    """Without its sets, which are not in the history."""

    def own[Value](kind: type[Event[Value]]) -> dict[str, Value]:
        return {
            entry.subject.removeprefix(plan_id).strip(): value
            for entry, value in events(connection, kind, plan_id)
        }

    return PlanStatus(
        versions=[plan for _, plan in events(connection, PlanSaved, plan_id)],
        looks=[(run, LOOK.result_of(run)) for run in runs_of_plan(connection, plan_id, LOOK.name)],
        findings=[
            each for each in latest_values(connection, FindingChanged).values() if each.plan == plan_id
        ],
        deliveries=list(own(Delivered).values()),
        withdrawn=own(Withdrawn),
        logged=list(own(IncidentLogged).values()),
        retirement=own(PlanRetired).get(""),
        today=now().date(),
        source=own(SourceChanged).get("", PlanSource()),
        fetches=own(MonthFetched),
    )
