"""Batches arriving under a plan: each is looked at once, and an alarm opens a finding."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from filelock import FileLock, Timeout

from .. import progress
from ..cases.cases import Cases
from ..cases.image_set import ImageSet
from ..cases.judging.flags import LabelQuestionError
from ..checks.contract import scored_alike
from ..checks.subgroups.analysis import analyse
from ..checks.subgroups.result import SubgroupResult
from ..checks.triage.detector import Triage
from ..checks.triage.result import ROUTES, FitSettings
from ..checks.triage.run import stored_triage
from ..errors import InputError, TemporaryError
from ..files import new_id, now
from ..stats.limits import FEWEST_PATIENTS
from ..store.run import Run, SetSummary
from ..store.runs import RunRecorded, counted_pictures, insert_run
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.workspace import Workspace
from ..wording import count
from .finding import Finding, FindingOpened
from .look import LookResult
from .look_report import LOOK
from .monitors.catalogue import MONITORS
from .monitors.contract import Watched
from .plan import Plan
from .plan_sets import batches_of, plan_inputs
from .status import PlanStatus, read_status, status_of


@dataclass
class Arrivals:
    runs: list[Run] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    """About what was not counted."""
    failures: list[str] = field(default_factory=list)


def add_batches(workspace: Workspace, plan: Plan, stored: StoredSet, *, by_month: bool = False) -> Arrivals:
    """A set as one batch, or as one for each finished month. Images that the plan has counted are left out."""
    with counting(workspace, plan) as counter:
        counter.take(stored, by_month)
    return counter.arrivals


@contextmanager
def counting(workspace: Workspace, plan: Plan) -> Iterator["BatchCounter"]:
    """For the plan's latest version. Other processes wait, so that no image is counted twice."""
    workspace.require(RunRecorded)
    lock = FileLock(workspace.home / f"plan-{plan.id}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            progress.report("Waiting for another batch of this plan")
    try:
        yield BatchCounter(workspace, status_of(workspace, plan.id).plan)
    finally:
        lock.release()


class BatchCounter:
    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self.workspace, self.sets, self.plan, self.arrivals = workspace, Sets(workspace), plan, Arrivals()
        self.reference, self.model = plan_inputs(workspace, plan)
        self.counted = counted_pictures(workspace, plan.id)
        self._triage: Triage | None = None

    def take(self, stored: StoredSet, by_month: bool) -> None:
        whole = self.sets.open(stored)
        whole.patient_codes()
        for batch in self._months(whole) if by_month else [whole]:
            seen = [
                *self.reference.records["picture"],
                *(p for pictures in self.counted.values() for p in pictures),
            ]
            old = batch.records["picture"].isin(seen)
            if old.any():
                batch = replace(batch.select(~old), name=f"{batch.name}, new {batch.unit}s")
            if not len(batch):
                self.arrivals.messages.append(f"{batch.name}: none, so nothing was counted again.")
            elif batch.accounting().patients < FEWEST_PATIENTS:
                waiting = (
                    f"{batch.name}: {batch.describe()}, too few for a batch. They count once more have come."
                )
                self.arrivals.messages.append(waiting)
            else:
                self.arrivals.runs.append(self._look(stored, batch, int(old.sum())))

    def _months(self, images: Cases) -> Iterator[Cases]:
        if "date" not in images.table or images.table["date"].isna().all():
            raise InputError(
                f"'{images.name}' has no dates to split on. Map its date column, or add it as one batch."
            )
        if undated := int(images.table["date"].isna().sum()):
            self.arrivals.messages.append(
                f"{images.name}: {count(undated, images.unit)} without a date did not count."
            )
        for month in sorted(images.table["date"].dropna().dt.strftime("%Y-%m").unique()):
            if month < f"{now():%Y-%m}":
                yield replace(images.where({"date": [month]}), name=month)
            else:
                self.arrivals.messages.append(f"{month} is not over, so it waits.")

    def _earlier(self, status: PlanStatus, notes: list[str]) -> list[Cases]:
        """The batches whose evidence still counts: within the horizon, and after the last closed finding."""
        closed = [
            finding.closed_after_look
            for finding in status.findings
            if finding.plan_version == self.plan.version
        ]
        runs = [run for run, _ in status.current_looks]
        runs = runs[max([len(runs) + 1 - self.plan.terms.horizon, 0, *closed]) :]
        found = batches_of(self.sets, runs, self.counted)
        if len(found) < len(runs):
            notes.append(
                f"The evidence leaves out {len(runs) - len(found)} of the earlier batches, whose sets were deleted."
            )
        return list(found.values())

    def _look(self, stored: StoredSet, batch: Cases, repeated: int) -> Run:
        status, notes = status_of(self.workspace, self.plan.id), list[str]()
        if repeated:
            notes.append(
                f"{count(repeated, batch.unit)} had been counted before, or belong to the reference, and were left out."
            )
        terms, number = self.plan.terms, len(status.current_looks) + 1
        reference, *batches = scored_alike(self.model, [self.reference, *self._earlier(status, notes), batch])
        watched = Watched(terms, reference, batches, number, terms.alpha / terms.horizon / len(MONITORS))
        observed = [monitor(watched) for monitor in MONITORS]
        notes += [note for each in observed for note in each.notes]
        dates = batch.table["date"].dropna() if "date" in batch.table else []
        result = LookResult(
            plan_version=self.plan.version,
            number=number,
            batch=batch.recorded_name,
            day=max(dates).date() if len(dates) else now().date(),
            signals=[signal for each in observed for signal in each.signals],
            triage=self._routes(batch, notes),
            performance=self._performance(reference, batches[-1], notes),
            notes=notes,
            versions={name: value for each in observed for name, value in each.versions.items()}
            | reference.model,
        )
        summary = partial(SetSummary.of, stand_in=self.model is not None and self.model.settings.is_stand_in)
        sets = [summary("reference", terms.reference, reference), summary("deployment", stored.id, batch)]
        run = LOOK.new_run(
            f"{self.plan.name}, batch {number}: {batch.recorded_name}", sets, result, self.plan.id
        )
        self._record(run, result, batch.records["picture"].tolist())
        return run

    def _record(self, run: Run, result: LookResult, pictures: list[str]) -> None:
        with self.workspace.changing(RunRecorded) as change:
            status = read_status(change.connection, self.plan.id)
            if status.plan != self.plan:
                raise TemporaryError(
                    f"The plan '{self.plan.name}' got a new version meanwhile. Add the batch again."
                )
            insert_run(change, run, pictures)
            if result.alarm and not any(f.plan_version == self.plan.version for f in status.open_findings):
                title = f"Alarm in {run.title}"
                finding = Finding(new_id(), self.plan.id, self.plan.version, run.id, title, run.created)
                change.append(FindingOpened(finding.id, f"Opened the finding {title}", finding))
        self.counted[run.id] = pictures

    def _routes(self, batch: Cases, notes: list[str]) -> dict[str, int]:
        if not (isinstance(batch, ImageSet) and isinstance(self.reference, ImageSet)):
            return {}
        try:
            terms = self.plan.terms
            settings = FitSettings(terms.seed, **vars(terms.preprocessing))
            self._triage = self._triage or stored_triage(
                self.workspace, {"reference": self.reference}, {"reference": terms.reference}, settings
            )
        except InputError as error:
            notes.append(f"There is no triage. {error}")
            return {}
        routes = self._triage.route(batch)["route"]
        return {route: int((routes == route).sum()) for route in ROUTES}

    def _performance(self, reference: Cases, batch: Cases, notes: list[str]) -> SubgroupResult | None:
        if not batch.labelled.any():
            return None
        try:
            return analyse(
                {"deployment": batch}, [], self.plan.terms.task, self.plan.terms.claimed, reference
            )
        except LabelQuestionError:  # It quotes labels, which may be free text.
            notes.append(
                "The batch has labels whose meaning the plan does not settle, so its performance is not measured. "
                "Subgroups shows them; a new version of the plan can name them."
            )
            return None
        except InputError:  # Its message may name files, which must stay out of the history.
            notes.append(
                "The batch has labels, but no model outputs that fit them, so its performance is not measured."
            )
            return None
