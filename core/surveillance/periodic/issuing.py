"""Issue the periodic report of a plan."""

from dataclasses import replace
from datetime import date

import pandas as pd

from ... import progress
from ...cases.cases import Cases
from ...cases.judging.flags import LabelQuestionError
from ...checks.contract import scored_alike
from ...checks.robustness.check import ROBUSTNESS
from ...checks.subgroups.analysis import analyse
from ...checks.subgroups.grouping import groupable
from ...checks.subgroups.result import SubgroupResult
from ...errors import InputError
from ...files import new_id, now
from ...store.reports import Issued, ReportIssued, issue, list_issued, trail_anchor
from ...store.run import Run
from ...store.runs import counted_pictures, list_runs, load_run
from ...store.sets import Sets
from ...store.verification import verify
from ...store.workspace import Workspace
from ...wording import spoken
from ..plan import Plan
from ..plan_sets import batches_of, plan_inputs
from ..status import PlanStatus, status_of
from .document import document_of
from .period import Period


def issued_reports(workspace: Workspace, plan: Plan | None = None) -> list[Issued]:
    return list_issued(workspace, f"plan {plan.id if plan else ''}")


def issue_report(
    workspace: Workspace, plan: Plan, start: date | None = None, end: date | None = None
) -> Issued:
    """For the batches dated in the period; by default for all."""
    from ...render.pdf import render_pdf

    workspace.require(ReportIssued)
    progress.report("Gathering the period's records")
    whole = status_of(workspace, plan.id)
    days = whole.days or [whole.today]
    start, end = start or min(days).replace(day=1), end or max(days)
    looks = [(run, look) for run, look in whole.looks if start <= look.day <= end]
    if not looks:
        raise InputError(
            f"The plan '{plan.name}' has no batch from {start} to {end}. Add one, or widen the period."
        )
    # A finding belongs to the period if it arose there, or arose earlier and was open during it.
    days_of, first_recorded = {run.id: look.day for run, look in whole.looks}, looks[0][0].created
    findings = [
        finding
        for finding in whole.findings
        if days_of[finding.run] <= end
        and (days_of[finding.run] >= start or (finding.closed or now()) > first_recorded)
    ]
    status, created = replace(whole, looks=looks, findings=findings), now()
    performance, why_not = _performance(workspace, status)
    checked = verify(workspace)
    period = Period(
        status,
        start,
        end,
        created,
        workspace.actor.name,
        performance,
        why_not,
        _robustness(workspace, status),
        checked.problems,
        checked.limits,
    )
    progress.report("Writing the PDF")
    title = f"{whole.plan.name}, {start} to {end}"
    return issue(
        workspace,
        f"plan {plan.id} {new_id()}",
        title,
        lambda: render_pdf(document_of(period), created, trail_anchor(workspace)),
    )


def _performance(workspace: Workspace, status: PlanStatus) -> tuple[SubgroupResult | None, str]:
    """The reference beside all of the period's batches, under the terms of the period's last look."""
    plan = status.versions[status.looks[-1][1].plan_version - 1]
    runs = [run for run, look in status.looks if look.plan_version == plan.version]
    try:
        reference, model = plan_inputs(workspace, plan)
        batches = batches_of(Sets(workspace), runs, counted_pictures(workspace, plan.id))
        sets = scored_alike(model, [reference, *batches.values()])
        if len(sets) <= len(runs):
            return (
                None,
                "Some of the period's image sets were deleted, so subgroups cannot be measured on all of it.",
            )
        tables, records = ([getattr(images, part) for images in sets[1:]] for part in ("table", "records"))
        field = replace(
            sets[1],
            name=" to ".join(dict.fromkeys((sets[1].name, sets[-1].name))),
            table=pd.concat(tables, ignore_index=True),
            records=pd.concat(records, ignore_index=True),
        )
        usable = [column for column in plan.terms.subgroups if _can_group(sets[0], column)]
        groupings = [[column] for column in usable]
        found = analyse(
            {"reference": sets[0], "deployment": field}, groupings, plan.terms.task, plan.terms.claimed
        )
    except LabelQuestionError:  # It quotes labels, which may be free text.
        return None, "Performance could not be measured: the plan does not settle what some labels mean."
    except InputError:  # Its message may name files, which must stay out of the PDF.
        return (
            None,
            "Performance could not be measured: that takes the plan's reference, with true labels and the "
            "model's outputs.",
        )
    gaps = [
        f"The plan's subgroups by {spoken(column)} are left out: that column could identify patients."
        for column in plan.terms.subgroups
        if column not in usable
    ]
    return replace(found, versions=sets[0].model, gaps=[*found.gaps, *gaps]), ""


def _can_group(reference: Cases, column: str) -> bool:
    """A plan of format 2 may name any column."""
    try:
        return bool(groupable(reference, column))
    except InputError:
        return False


def _robustness(workspace: Workspace, status: PlanStatus) -> Run | None:
    references = {plan.terms.reference for plan in status.versions}
    studies = (run for run in list_runs(workspace, ROBUSTNESS.name) if run.sets[0].id in references)
    return next((load_run(workspace, run.id) for run in studies), None)
