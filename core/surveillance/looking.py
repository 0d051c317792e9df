"""One look under a plan: show its batches to the monitors, and record what they say."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from .. import progress
from ..cases.cases import Cases
from ..cases.image_set import pictured
from ..checks.triage.result import ROUTES, FitSettings
from ..errors import TemporaryError
from ..files import now
from ..store.run import Run, SetSummary
from ..store.runs import RunRecorded, counted_pictures, insert_run
from ..store.sets import Sets
from ..store.workspace import Workspace
from ..wording import count, group_key, listing
from .findings import note_late_results, open_findings_for
from .incident import Incident
from .look import LookResult, Occasion
from .look_report import LOOK
from .measures import measures_of
from .monitors.catalogue import MONITORS, observe
from .monitors.contract import Watched
from .monitors.readable import UNREADABLE
from .monitors.signal import BETWEEN_BATCHES, IMAGES, INCIDENTS, PERFORMANCE, RESULTS
from .monitors.timeline import REFERENCE, Batch, Timeline, lost_by_site
from .plan import MonitorsAdded, Plan
from .plan_sets import answered_alike, counted_batches, plan_inputs, scored_batches
from .receiving import Proposed
from .status import INCIDENTS_SEEN, WITHDRAWALS_SEEN, PlanStatus, field_sets, read_status, status_of

_TITLES = {
    Occasion.LABELS: "new labels",
    Occasion.RESULTS: "late results",
    Occasion.INCIDENT: "incidents",
    Occasion.WITHDRAWAL: "after a withdrawal",
    Occasion.NEW_MONITORS: "first look by the new monitors",
}


class Looker:
    """For one version of a plan. The caller holds the plan's lock."""

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self.workspace, self.sets, self.plan, self.terms = workspace, Sets(workspace), plan, plan.terms
        self.reference, self.model = plan_inputs(workspace, plan)

    def look_at(self, new: Proposed, counted: dict[str, list[str]]) -> Run:
        """A batch that comes late is judged at its own place in time."""
        status, notes = status_of(self.workspace, self.plan.id), list[str]()
        number, day = len(status.looks_of(self.plan.version)) + 1, new.days[1] if new.days else now().date()
        others = counted_batches(self.sets, status.batches_of(self.plan.version), counted, notes)
        later = [each for each in others if each.days and each.days[0] > day]
        lost = sum((Counter(lost_by_site(cases, self.terms)) for _, cases in new.parts), Counter[str]())
        batch = Batch(number, new.name, [cases for _, cases in new.parts], new.days, lost)
        if len(new.parts) > 1:
            notes.append(
                f"It is made of {count(len(new.parts), 'part')}, as cases had waited or came in several sets."
            )
        if not new.days:
            notes.append(
                "It has no dates, so it is placed on the day on which it was added. Give a month to place it."
            )
        if later:
            notes.append("It came after later batches, and is judged against those before it.")
        ordered = [*(each for each in others if each not in later), batch, *later]
        seen = {each.set: status.labels_state(each.set) for each, _ in new.parts}
        result, timeline = self._result(status, ordered, batch, Occasion.BATCH, notes, seen)
        public = {group_key(site) for site in timeline.sites}
        result = replace(
            result,
            day=day,
            late=bool(later),
            source=listing(dict.fromkeys(each.source for each, _ in new.parts)),
            triage=self._routes(batch, notes),
            deliveries=dict(
                sum((Counter({each.id: len(cases)}) for each, cases in new.parts), Counter[str]())
            ),
            lost=dict(
                sum(
                    (Counter({s if group_key(s) in public else "": n}) for s, n in lost.items()),
                    Counter[str](),
                )
            ),
        )
        sets = [self._summary("deployment", each.set, cases) for each, cases in new.parts]
        title = f"batch {len(ordered)}: {new.name}" if not later else f"late batch: {new.name}"
        return self._record(
            status, title, sets, result, [p for part in batch.parts for p in part.records["picture"]]
        )

    def look_again(self, counted: dict[str, list[str]]) -> Run | None:
        """If labels, incidents or withdrawals have changed the evidence."""
        status, notes = status_of(self.workspace, self.plan.id), list[str]()
        if not (unseen := status.unseen(self.plan.version)):
            return None
        looked = status.batches_of(self.plan.version)
        if not (batches := counted_batches(self.sets, looked, counted, notes)):
            return None
        occasion = (
            Occasion.NEW_MONITORS
            if not status.looks_of(self.plan.version)[-1][1].inputs
            else Occasion.WITHDRAWAL
            if WITHDRAWALS_SEEN in unseen
            else Occasion.RESULTS
            if status.has_unseen_results(self.plan.version)
            else Occasion.INCIDENT
            if unseen == [INCIDENTS_SEEN]
            else Occasion.LABELS
        )
        result, _ = self._result(status, batches, batches[-1], occasion, notes, {})
        run, look = next(each for each in looked if each[1].number == batches[-1].number)
        return self._record(status, _TITLES[occasion], field_sets(run), replace(result, day=look.day))

    def _result(
        self,
        status: PlanStatus,
        batches: list[Batch],
        judged: Batch,
        occasion: Occasion,
        notes: list[str],
        seen: dict[str, str],
    ) -> tuple[LookResult, Timeline]:
        version, terms = self.plan.version, self.terms
        looks, unseen = [look for _, look in status.looks_of(version)], set(status.unseen(version))
        fresh = {
            look.number
            for run, look in status.batches_of(version)
            if unseen & {s.id for s in field_sets(run)}
        }
        fresh |= {judged.number} if occasion is Occasion.BATCH else set()
        kept = [each for each in status.first_batches(version) if each[1].plan_version < version]
        inherited = [
            replace(each, number=-n)
            for n, each in enumerate(
                counted_batches(
                    self.sets, kept, counted_pictures(self.workspace, self.plan.id) if kept else {}, notes
                ),
                1,
            )
        ]
        first = [
            *(each.number for each in inherited),
            *sorted(each.number for each in batches)[: terms.baseline_batches - len(kept)],
        ]
        earlier = max(
            (look.day for _, look in status.batches if look.plan_version < version), default=date.min
        )
        incidents = [
            each for each in status.incidents if each.day > earlier and version == status.plan.version
        ]
        batches, overtime = _with_incidents(batches, incidents, terms.days_between_batches)
        reference = (
            []
            if self.reference is None
            else [
                Batch(REFERENCE, "the reference", [self.reference], None, lost_by_site(self.reference, terms))
            ]
        )
        timeline = Timeline(
            terms,
            scored_batches(
                self.model,
                answered_alike([*reference, *inherited, *batches]),
                {REFERENCE, judged.number},
                notes,
            ),
        )
        places = {each.number: position for position, each in enumerate(timeline.sets)}
        lasting = {
            each.group for each in status.signals if each.monitor == IMAGES and each.level.needs_a_person
        }
        watched = Watched(
            timeline,
            places[judged.number],
            len(looks) + 1,
            terms.alpha / terms.horizon,
            first or (REFERENCE,),
            status.restarts(version),
            fresh,
            overtime,
            explains=lambda group: group not in lasting,
            sees_later_batches=True,
        )
        every = [each.name for each in MONITORS]
        names = {
            Occasion.BATCH: every,
            Occasion.WITHDRAWAL: every,
            Occasion.NEW_MONITORS: [name for name in every if name not in self.plan.monitors],
            Occasion.RESULTS: [RESULTS, *BETWEEN_BATCHES],
            Occasion.INCIDENT: [INCIDENTS],
        }.get(occasion, BETWEEN_BATCHES if INCIDENTS_SEEN in unseen else [PERFORMANCE])
        since_batch = next(
            (n for n, look in enumerate(reversed(looks)) if look.occasion is Occasion.BATCH), 0
        )
        progress.report(f"Judging {judged.name}")
        observed = observe(watched, names, 0 if occasion is Occasion.BATCH else since_batch + 1)
        notes += [note for each in observed for note in each.notes]
        measured = fresh | (set() if any(REFERENCE in look.measures for look in looks) else {REFERENCE})
        return LookResult(
            plan_version=version,
            number=watched.number,
            batch=judged.name,
            day=now().date(),
            signals=[signal for each in observed for signal in each.signals],
            notes=notes,
            versions={name: value for each in observed for name, value in each.versions.items()}
            | timeline.sets[0].parts[0].model,
            occasion=occasion,
            monitors=tuple(names),
            first_day=judged.days[0] if judged.days else None,
            measures={
                number: measures_of(timeline, places[number])
                for number in sorted(measured)
                if number in places
            },
            inputs=status.inputs(version) | seen,
        ), timeline

    def _summary(self, role: str, set_id: str, cases: Cases) -> SetSummary:
        return SetSummary.of(
            role, set_id, cases, stand_in=self.model is not None and self.model.settings.is_stand_in
        )

    def _record(
        self,
        status: PlanStatus,
        title: str,
        sets: list[SetSummary],
        result: LookResult,
        pictures: list[str] | None = None,
    ) -> Run:
        reference = (
            []
            if self.reference is None
            else [self._summary("reference", self.terms.reference, self.reference)]
        )
        run = LOOK.new_run(f"{self.plan.name}, {title}", [*reference, *sets], result, self.plan.id)
        earlier = {name for _, look in status.looks_of(self.plan.version) for name in look.monitors}
        with self.workspace.changing(RunRecorded) as change:
            latest = read_status(change.connection, self.plan.id)
            if latest.plan != status.plan:
                raise TemporaryError(
                    f"The plan '{self.plan.name}' got a new version meanwhile. Add the batch again."
                )
            if added := [name for name in result.monitors if name not in (*self.plan.monitors, *earlier)]:
                action = f"Added the monitors of {listing(added)} to the plan {self.plan.name}"
                change.append(MonitorsAdded(self.plan.id, action, added))
            insert_run(change, run, pictures)
            if result.occasion is Occasion.RESULTS:
                note_late_results(change, latest)
            open_findings_for(change, latest, run, result)
        return run

    def _routes(self, batch: Batch, notes: list[str]) -> dict[str, int]:
        parts, reference = batch.images, None if self.reference is None else pictured(self.reference)
        if not parts or reference is None:
            return {}
        from ..checks.triage.run import stored_triage

        settings = FitSettings(self.terms.seed, **vars(self.terms.preprocessing))
        try:
            triage = stored_triage(
                self.workspace, {"reference": reference}, {"reference": self.terms.reference}, settings
            )
            routes = Counter(route for part in parts for route in triage.route(part)["route"])
        except UNREADABLE:  # Its message may name files, which must stay out of the history.
            notes.append(
                "There is no triage: the reference is too small for it, or some images could not be read."
            )
            return {}
        return {route: routes[route] for route in ROUTES}


def _with_incidents(
    batches: list[Batch], incidents: Sequence[Incident], days_between: int
) -> tuple[list[Batch], float]:
    """Each incident goes to the first batch that ends on or after its day, or else to the last."""
    ends = [each.days[1] if each.days else each.added for each in batches]
    logged = [Counter[str]() for _ in batches]
    for incident in incidents:
        logged[next((i for i, end in enumerate(ends) if end >= incident.day), -1)][incident.site] += 1
    overtime = max([0, *((each.day - ends[-1]).days for each in incidents)]) / days_between
    return [replace(each, incidents=own) for each, own in zip(batches, logged, strict=True)], overtime
