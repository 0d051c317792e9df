"""Audits under a plan: of its latest batches, or of those that a finding is about."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..cases.cases import Cases
from ..cases.image_set import ImageSet
from ..cases.judging.conditions import chosen_conditions
from ..checks.audit import report
from ..checks.audit.check import AUDIT
from ..checks.audit.frame import Focus, frame_of
from ..checks.audit.stored import Audits, StoredAudit, Subject
from ..checks.audit.subjects import focus_title, request_for
from ..errors import InputError
from ..files import new_id, now
from ..store.run import Run
from ..store.runs import counted_pictures
from ..store.sets import Sets
from ..store.workspace import Workspace
from ..verdicts import Level
from ..wording import group_key
from .audit_rounds import finish_round
from .batches import Arrivals, look_again
from .finding import Finding, FindingOpened
from .monitors.performance import sites_of, subgroups_of
from .monitors.signal import IMAGES, PERFORMANCE, SITE, Signal
from .monitors.timeline import REFERENCE, Batch, Timeline
from .plan import Plan
from .plan_sets import counted_batches, plan_inputs, scored_batches
from .status import Looked, PlanStatus, field_sets, status_of

USUAL_BATCHES = 3


def audits_under(workspace: Workspace, plan_id: str, finding_id: str = "") -> list[StoredAudit]:
    """Oldest first."""
    own = [each for each in Audits(workspace).all() if each.request.plan == plan_id]
    return [each for each in own if finding_id in ("", each.finding)]


def conditions_watched(workspace: Workspace, status: PlanStatus) -> list[str]:
    """Empty for a device that gives one answer."""
    sets, terms = Sets(workspace), status.plan.terms
    ids = [each.id for run, _ in status.current_batches[-1:] for each in run.sets if each.id in status.sets]
    return chosen_conditions(sets.open(status.sets[ids[0]]), terms.task) if ids and not terms.model else []


def subject_of_plan(
    workspace: Workspace, status: PlanStatus, batches: int = USUAL_BATCHES, condition: str = ""
) -> Subject:
    return _subject(workspace, status, status.plan, status.current_batches[-batches:], condition, None)


def subject_of_finding(
    workspace: Workspace, finding: Finding, batches: int | None = None, condition: str = ""
) -> Subject:
    """Of the first of its batches; by default of all."""
    status = status_of(workspace, finding.plan)
    plan, looked = status.versions[finding.plan_version - 1], batches_of_finding(status, finding)[:batches]
    return _subject(workspace, status, plan, looked, condition or condition_of(finding), finding)


def batches_of_finding(status: PlanStatus, finding: Finding) -> list[Looked]:
    """Those that showed it, and those that came since while it was open. For a person's own, the latest."""
    own = status.batches_of(finding.plan_version)
    own = [each for each in own if not finding.closed or each[1].number <= finding.closed_after_look]
    return own[next((n for n, (_, look) in enumerate(own) if look.number in finding.span), -USUAL_BATCHES) :]


def condition_of(finding: Finding) -> str:
    return finding.topic.rpartition(":")[0]


def _subject(
    workspace: Workspace,
    status: PlanStatus,
    plan: Plan,
    looked: Sequence[Looked],
    condition: str,
    finding: Finding | None,
) -> Subject:
    batches = counted_batches(Sets(workspace), looked, counted_pictures(workspace, plan.id), [])
    if not batches:
        raise InputError(f"The plan '{plan.name}' has no batch whose cases are at hand. Add one first.")
    terms, (reference, model) = plan.terms, plan_inputs(workspace, plan)
    first = [] if reference is None else [Batch(REFERENCE, "the reference", [reference])]
    scored = scored_batches(model, [*first, *batches], [each.number for each in (*first, *batches)], [])
    reference, parts = (
        scored[0].parts[0] if first else None,
        [p for b in scored[len(first) :] for p in b.parts],
    )
    focus = None
    if finding:
        focus = _group_in_focus(Timeline(terms, scored), len(first), _signal_of(status, finding))
        focus = focus or (_images_in_focus(parts, reference, plan) if finding.monitor == IMAGES else None)
    task = replace(terms.task, conditions=[condition]) if condition else terms.task
    set_ids = dict.fromkeys(
        each.id for run, _ in looked for each in field_sets(run) if each.id in status.sets
    )
    period = " to ".join(dict.fromkeys([batches[0].name, batches[-1].name]))
    return Subject(
        f"{plan.name}, {period}",
        frame_of(parts, reference, task, focus),
        request_for(list(set_ids), terms.reference, terms.model, plan.id),
        terms.claimed,
        finding.id if finding else "",
    )


def _signal_of(status: PlanStatus, finding: Finding) -> Signal | None:
    """The one about its group. For a finding about all cases, that of the only group which showed it too."""
    signals = [
        signal
        for run, look in status.looks
        if run.id == finding.run
        for signal in look.signals
        if (signal.monitor, signal.topic) == (finding.monitor, finding.topic)
        and signal.group
        and signal.level.needs_a_person
        and finding.group in ("", signal.group)
    ]
    signals = [each for each in signals if each.attribute == SITE] or signals
    return signals[0] if len(signals) == 1 else None


def _group_in_focus(timeline: Timeline, first: int, signal: Signal | None) -> Focus | None:
    for group in [*timeline.once(subgroups_of)[0], *sites_of(timeline)] if signal else []:
        if signal and (group.attribute, group_key(group.name)) == (signal.attribute, group_key(signal.group)):
            chosen = np.asarray(group.codes == group.code)[timeline.starts[first] :]
            return Focus(focus_title({group.attribute: [group.name]}), chosen)
    return None


def _images_in_focus(parts: Sequence[Cases], reference: Cases | None, plan: Plan) -> Focus | None:
    images = [each.prepared_as(plan.terms) for each in (reference, *parts) if isinstance(each, ImageSet)]
    if len(images) <= len(parts):
        return None
    from ..checks.audit.images import changed_images

    return changed_images(images[1:], images[0])


def finish_audit(workspace: Workspace, audit: StoredAudit, *, anyway: bool = False) -> tuple[Run, Arrivals]:
    """Every plan whose cases got labels then looks again."""
    audits = Audits(workspace)
    is_new = not audits.find(audit.id).rounds[-1].run
    run = finish_round(audits, audit, anyway=anyway)
    arrivals = look_again(workspace)
    if is_new and run.plan and run.level is Level.ALARM:
        _open_a_finding(workspace, status_of(workspace, run.plan), run)
    return run, arrivals


def _open_a_finding(workspace: Workspace, status: PlanStatus, run: Run) -> None:
    """The performance monitor asks for more evidence than one audit does, as it looks so often."""
    title = f"{run.headline}: {AUDIT.result_of(run).name}"
    if any(each.monitor == PERFORMANCE or each.title == title for each in status.open_findings):
        return
    text = report.banner(AUDIT.result_of(run)).text
    finding = Finding(
        new_id(), status.plan.id, status.plan.version, run.id, title, now(), monitor="", description=text
    )
    workspace.record(FindingOpened(finding.id, f"Opened the finding {finding.title}", finding))
