"""Hand sets to a plan, have it look again when the evidence changes, and take a batch back."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date

from ..cases.image_set import images_of
from ..errors import InputError, explain
from ..files import new_id, now
from ..store.run import Run
from ..store.runs import RunRecorded, counted_pictures, insert_received
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.turns import in_turn
from ..store.workspace import Workspace
from ..wording import count, listing
from .incident import KINDS_OF_INCIDENT, Incident, IncidentLogged
from .ledger import Delivered, Delivery, Withdrawal, Withdrawn
from .look import Occasion
from .looking import Looker
from .plan import Plan
from .plans import list_plans
from .receiving import Offer, Proposed, Receiver
from .repeats import labels_of_repeats, reports_of_repeats
from .sources import check_reports_are_read, read_as_planned, save_source
from .status import PlanStatus, status_of


@dataclass
class Arrivals:
    runs: list[Run] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    """About what was not counted."""
    failures: list[str] = field(default_factory=list)
    passing_failures: list[str] = field(default_factory=list)
    """Those that the same request may overcome later."""
    fetched: str = ""
    """What a pull found."""


def add_batches(
    workspace: Workspace,
    plan: Plan,
    stored: StoredSet,
    *,
    by_month: bool = False,
    period: date | None = None,
    again: bool = False,
) -> Arrivals:
    """A set as one batch, or as one for each finished month. What the plan has received is not counted again."""
    with counting(workspace, plan) as counter:
        counter.take(stored, Offer(by_month, period, again))
    return counter.arrivals


def preview(
    workspace: Workspace, plan: Plan, stored: StoredSet, offer: Offer
) -> tuple[list[Proposed], list[str]]:
    """What `add_batches` would count, and what it would say of the rest."""
    counter = BatchCounter(workspace, plan, trial=True)
    counter.take(stored, offer)
    batches, waiting = counter.receiver.batches()
    return batches, [*counter.arrivals.messages, *waiting]


def _alone_with(workspace: Workspace, plan: Plan) -> AbstractContextManager[None]:
    """Other processes wait, so that no case is counted twice."""
    return in_turn(workspace.home, f"plan-{plan.id}", "Waiting for another batch of this plan")


def refuse_if_retired(status: PlanStatus) -> None:
    if status.is_retired:
        raise InputError(
            f"The plan '{status.plan.name}' is retired. Make a new version of it to watch the device again."
        )


@contextmanager
def counting(workspace: Workspace, plan: Plan, *, trial: bool = False) -> Iterator["BatchCounter"]:
    """For the plan's latest version. What was taken is looked at in the end, in the order of its dates."""
    workspace.require(RunRecorded)
    with _alone_with(workspace, plan):
        yield (counter := BatchCounter(workspace, plan, trial=trial))
        counter.look()


class BatchCounter:
    def __init__(self, workspace: Workspace, plan: Plan, *, trial: bool = False) -> None:
        """A `trial` records nothing under the plan."""
        self.trial = trial
        self.workspace, self.sets, self.arrivals = workspace, Sets(workspace), Arrivals()
        self.status = status_of(workspace, plan.id)
        refuse_if_retired(self.status)
        self.plan, self.looker = self.status.plan, Looker(workspace, self.status.plan)
        self.receiver = Receiver(self.sets, self.status, self.looker.reference)

    def take(self, stored: StoredSet, offer: Offer) -> None:
        stored = stored if self.trial else self._agree_on_items(stored)
        cases, is_new = self.sets.open(stored), stored.id not in self.receiver.sets_received
        check_reports_are_read(self.status, self.looker.reference, cases)
        if self.plan.terms.model and images_of(cases) is not cases:
            raise InputError(
                f"The plan runs a model on every case, but only a sample of '{cases.name}' has images. Fetch all."
            )
        receipt = self.receiver.receive(stored, cases, offer)
        said = {
            "had been received before, and did not count again": 0
            if stored.query and not is_new
            else receipt.repeated,
            "had been withdrawn, and count only if you ask for them again": receipt.withdrawn,
        }
        for reason, number in (receipt.deliveries[0].excluded if receipt.pictures else {}).items():
            said[f"excluded: {reason}"] = number
        self.arrivals.messages += [
            f"{stored.name}: {count(n, cases.unit)} {what}." for what, n in said.items() if n
        ]
        upkeep = Sets(self.workspace.for_upkeep())
        relabels = is_new and receipt.repeated and not self.trial
        if relabels and (labelled := labels_of_repeats(upkeep, self.status, self.receiver.counted, stored)):
            self.arrivals.messages.append(
                f"{stored.name}: it brought new labels for {count(labelled, 'case')}."
            )
        if relabels and (reports := reports_of_repeats(upkeep, self.status, stored)):
            self.arrivals.messages.append(f"{stored.name}: it brought {count(reports, 'late report')}.")
        self._record(receipt.deliveries, receipt.pictures)

    def _agree_on_items(self, stored: StoredSet) -> StoredSet:
        """What the items of reports mean is said once, for a set or for the plan."""
        if self.status.report_items is None and (items := self.sets.root_of(stored).reading.items):
            self.status = save_source(
                self.workspace.for_upkeep(), self.status, replace(self.status.source, items=items)
            )
        return read_as_planned(Sets(self.workspace.for_upkeep()), self.status, stored)

    def _record(self, deliveries: list[Delivery], pictures: dict[str, bool]) -> None:
        """`pictures` are those of the first."""
        if self.trial or not deliveries:
            return
        with self.workspace.changing(Delivered) as change:
            for each in deliveries:
                verb = "Gave up the waiting cases of" if each.closed else "Received"
                change.append(
                    Delivered(
                        f"{self.plan.id} {each.id}",
                        f"{verb} {each.source} for the plan {self.plan.name}",
                        each,
                    )
                )
            if pictures:
                insert_received(change, self.plan.id, deliveries[0].id, pictures)

    def look(self) -> None:
        self._record(gone := self.receiver.close_gone(), {})
        self.arrivals.messages += [
            f"{each.source}: its set is gone or changed, so its waiting cases are excluded." for each in gone
        ]
        batches, waiting = self.receiver.batches()
        self.arrivals.messages += waiting
        if self.trial:
            self.arrivals.messages += [
                f"{each.name}: {each.describe()} would be counted." for each in batches
            ]
            return
        for batch in batches:
            try:
                run = self.looker.look_at(batch, self.receiver.counted)
            except InputError as error:  # One bad batch must not end the surveillance of those after it.
                self.arrivals.failures.append(f"{batch.name} was not counted, and waits. {explain(error)}")
                continue
            self.receiver.note_counted(run.id, batch)
            self.arrivals.runs.append(run)
        _look_again(self.workspace, self.plan, self.arrivals)


def _look_again(workspace: Workspace, plan: Plan, arrivals: Arrivals) -> None:
    """Each version's batches are judged by that version's terms."""
    status = status_of(workspace, plan.id)
    for version in (each for each in status.versions if status.unseen(each.version)):
        try:
            run = Looker(workspace, version).look_again(counted_pictures(workspace, plan.id))
        except InputError as error:
            arrivals.messages.append(
                f"Version {version.version} of '{plan.name}' could not look again. {explain(error)}"
            )
            continue
        arrivals.runs += [run] if run else []
    if void := sum(each.run in status.withdrawn for each in status.open_findings):
        arrivals.messages.append(
            f"{count(void, 'finding')} of '{plan.name}' came from a withdrawn batch. A person must close each."
        )


def look_again(workspace: Workspace, plans: list[Plan] | None = None) -> Arrivals:
    """Under these plans, or all: wherever labels, incidents or withdrawals have changed the evidence."""
    workspace.require(RunRecorded)
    arrivals = Arrivals()
    for plan in list_plans(workspace) if plans is None else plans:
        with _alone_with(workspace, plan):
            _look_again(workspace, plan, arrivals)
    return arrivals


def log_incident(
    workspace: Workspace, plan: Plan, day: date, kind: str, description: str, site: str = ""
) -> Incident:
    if kind not in KINDS_OF_INCIDENT:
        raise InputError(f"An incident's kind is {listing(KINDS_OF_INCIDENT, last='or')}, not '{kind}'.")
    if not description.strip() or day > now().date():
        raise InputError("An incident needs a description, and a day that is not in the future.")
    incident = Incident(new_id(), day, kind, description.strip(), site.strip(), workspace.actor.name)
    workspace.record(
        IncidentLogged(f"{plan.id} {incident.id}", f"Logged an incident under the plan {plan.name}", incident)
    )
    return incident


def withdraw(workspace: Workspace, subject: str, reason: str) -> Plan | None:
    """A batch by its run's ID, or an incident. Its record stays. None if no plan has it."""
    for plan in list_plans(workspace):
        with _alone_with(workspace, plan):
            status = status_of(workspace, plan.id)
            names = {
                run.id: f"the batch {look.batch}"
                for run, look in status.looks
                if look.occasion is Occasion.BATCH
            }
            if not (name := (names | {each.id: "an incident" for each in status.logged}).get(subject)):
                continue
            if subject in status.withdrawn:
                raise InputError(f"{subject} is withdrawn already.")
            if not reason.strip():
                raise InputError("A withdrawal needs a reason. Say what was wrong.")
            value = Withdrawal(reason.strip(), workspace.actor.name, now())
            workspace.record(
                Withdrawn(
                    f"{plan.id} {subject}",
                    f"Withdrew {name} from the plan {plan.name}: {value.reason}",
                    value,
                )
            )
            return plan
    return None
