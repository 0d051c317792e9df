"""Batches arriving under a plan: each is looked at once, and an alarm opens a finding."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from filelock import FileLock, Timeout

from .. import progress
from ..errors import InputError
from ..images.imageset import ImageSet
from ..impact.result import SubgroupResult
from ..impact.task import LabelQuestionError
from ..networks.encoder import Encoder, default_encoder
from ..plans import Finding, LookResult, Plan, Standing
from ..records.database import now
from ..records.runs import counted_pictures, insert_run
from ..records.trail import append, changing
from ..runs import Run
from ..shift.result import FEWEST_PATIENTS
from ..triage.result import ROUTES, FitSettings
from ..wording import count
from ..workspace import home, new_id
from .compare import compare_pooled
from .detector import Triage
from .history import new_run
from .judging import recalled
from .models import MODELS, load_model
from .performance import analyse
from .plans import batches_of, plan_reference, read_standing, settings_of, standing_of
from .samples import versions
from .sets import StoredSet, open_set, summarise
from .triage import stored_triage
from .watching import look_at


@dataclass
class Arrivals:
    runs: list[Run] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    """About what was not counted."""
    failures: list[str] = field(default_factory=list)


def add_batches(
    plan: Plan, stored: StoredSet, *, by_month: bool = False, encoder: Encoder | None = None
) -> Arrivals:
    """A set as one batch, or as one for each finished month. Images that the plan has counted are left out."""
    with monitoring(plan, encoder or default_encoder()) as monitor:
        monitor.take(stored, by_month)
    return monitor.arrivals


@contextmanager
def monitoring(plan: Plan, encoder: Encoder) -> Iterator["Monitor"]:
    """Of the plan's latest version. Other processes wait, so that no image is counted twice."""
    lock = FileLock(home() / f"plan-{plan.id}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            progress.report("Waiting for another batch of this plan")
    try:
        yield Monitor(standing_of(plan.id).plan, encoder)
    finally:
        lock.release()


class Monitor:
    def __init__(self, plan: Plan, encoder: Encoder) -> None:
        self.plan, self.encoder, self.arrivals = plan, encoder, Arrivals()
        self.settings = settings_of(plan.terms)
        self.stored_reference, reference = plan_reference(plan)
        self.model = load_model(MODELS.find(plan.terms.model)) if plan.terms.model else None
        self.reference = self._scored(reference)
        self.task = recalled(plan.terms.task, self.reference)
        self.counted = counted_pictures(plan.id)
        self._triage: Triage | None = None

    def _scored(self, images: ImageSet) -> ImageSet:
        return self.model.score(images) if self.model else images

    def take(self, stored: StoredSet, by_month: bool) -> None:
        whole = open_set(stored)
        whole.patient_keys()
        for batch in self._months(whole) if by_month else [whole]:
            seen = [
                *self.reference.records["picture"],
                *(p for pictures in self.counted.values() for p in pictures),
            ]
            old = batch.records["picture"].isin(seen)
            if old.any():
                batch = replace(batch.select(~old), name=f"{batch.name}, new images")
            if not len(batch):
                self.arrivals.messages.append(f"{batch.name}: none, so nothing was counted again.")
            elif batch.accounting().patients < FEWEST_PATIENTS:
                waiting = (
                    f"{batch.name}: {batch.describe()}, too few for a batch. They count once more have come."
                )
                self.arrivals.messages.append(waiting)
            else:
                self.arrivals.runs.append(self._look(stored, batch, int(old.sum())))

    def _months(self, images: ImageSet) -> Iterator[ImageSet]:
        if "date" not in images.table or images.table["date"].isna().all():
            raise InputError(
                f"'{images.name}' has no dates to split on. Map its date column, or add it as one batch."
            )
        if undated := int(images.table["date"].isna().sum()):
            self.arrivals.messages.append(
                f"{images.name}: {count(undated, 'image')} without a date did not count."
            )
        for month in sorted(images.table["date"].dropna().dt.strftime("%Y-%m").unique()):
            if month < f"{now():%Y-%m}":
                yield replace(images.where({"date": [month]}), name=month)
            else:
                self.arrivals.messages.append(f"{month} is not over, so it waits.")

    def _earlier(self, standing: Standing, notes: list[str]) -> list[ImageSet]:
        """The batches whose evidence still counts: within the horizon, and after the last closed finding."""
        closed = [
            finding.closed_after_look
            for finding in standing.findings
            if finding.plan_version == self.plan.version
        ]
        runs = [run for run, _ in standing.current_looks]
        runs = runs[max([len(runs) + 1 - self.plan.terms.horizon, 0, *closed]) :]
        found = batches_of(runs, self.counted)
        if len(found) < len(runs):
            notes.append(
                f"The evidence leaves out {len(runs) - len(found)} of the earlier batches, whose sets were deleted."
            )
        return [self._scored(batch) for batch in found.values()]

    def _look(self, stored: StoredSet, batch: ImageSet, repeated: int) -> Run:
        standing, notes = standing_of(self.plan.id), list[str]()
        if repeated:
            notes.append(
                f"{count(repeated, 'image')} had been counted before, or belong to the reference, and were left out."
            )
        number, batch = len(standing.current_looks) + 1, self._scored(batch)
        batches = [*self._earlier(standing, notes), batch]
        found, more = look_at(self.reference, batches, self.settings, number, self.encoder)
        alarm, notes = found.pvalue <= self.settings.alpha, [*notes, *more]
        explaining = replace(self.settings, method="auto", alpha=self.plan.terms.alpha)
        dates = batch.table["date"].dropna() if "date" in batch.table else []
        result = LookResult(
            plan_version=self.plan.version,
            number=number,
            batch=batch.recorded_name,
            day=max(dates).date() if len(dates) else now().date(),
            pvalue=found.pvalue,
            alarm_line=self.settings.alpha,
            tested=found.span > 0,
            likely_start=batches[-found.span].recorded_name if alarm else "",
            triage=self._routes(batch, notes),
            performance=self._performance(batch, notes),
            shift=compare_pooled(self.reference, batches[-found.span :], explaining, self.encoder, self.task)
            if alarm
            else None,
            notes=notes,
            versions=versions(self.encoder) | batch.model,
        )
        sets = [
            summarise("reference", self.stored_reference, self.reference),
            summarise("deployment", stored, batch),
        ]
        run = replace(
            new_run("look", f"{self.plan.name}, batch {number}: {batch.recorded_name}", sets, result),
            plan=self.plan.id,
        )
        self._record(run, result, batch.records["picture"].tolist())
        return run

    def _record(self, run: Run, result: LookResult, pictures: list[str]) -> None:
        with changing() as connection:
            standing = read_standing(connection, self.plan.id)
            if standing.plan != self.plan:
                raise InputError(
                    f"The plan '{self.plan.name}' got a new version meanwhile. Add the batch again."
                )
            insert_run(connection, run, pictures)
            if result.alarm and not any(f.plan_version == self.plan.version for f in standing.open_findings):
                finding = Finding(
                    new_id(), self.plan.id, self.plan.version, run.id, f"Alarm in {run.title}", run.created
                )
                append(connection, "finding", finding.id, f"Opened the finding {finding.title}", finding)
        self.counted[run.id] = pictures

    def _routes(self, batch: ImageSet, notes: list[str]) -> dict[str, int]:
        try:
            settings = FitSettings(self.plan.terms.seed, self.plan.terms.crop)
            self._triage = self._triage or stored_triage(
                self.stored_reference, None, None, settings, self.encoder
            )
        except InputError as error:
            notes.append(f"There is no triage. {error}")
            return {}
        routes = self._triage.route(batch)["route"]
        return {route: int((routes == route).sum()) for route in ROUTES}

    def _performance(self, batch: ImageSet, notes: list[str]) -> SubgroupResult | None:
        if not batch.labelled.any():
            return None
        try:
            return analyse(
                {"deployment": batch}, [], self.plan.terms.task, self.plan.terms.claimed, self.reference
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
