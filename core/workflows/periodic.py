"""Issue the periodic report of a plan."""

from dataclasses import replace
from datetime import date

import pandas as pd

from .. import progress
from ..errors import InputError
from ..identity import current_user
from ..images.imageset import ImageSet
from ..impact.result import SubgroupResult
from ..impact.task import LabelQuestionError
from ..plans import Plan, Standing
from ..records.database import now
from ..records.runs import Issued, counted_pictures, issue, list_issued, list_runs, load_run, trail_anchor
from ..records.verification import verify
from ..report.periodic import Period, document_of
from ..runs import Run
from ..wording import spoken
from ..workspace import new_id
from .models import MODELS, load_model
from .performance import analyse, groupable
from .plans import batches_of, plan_reference, standing_of

__all__ = ["Issued"]


def issued_reports(plan: Plan | None = None) -> list[Issued]:
    return list_issued(f"plan {plan.id if plan else ''}")


def issue_report(plan: Plan, start: date | None = None, end: date | None = None) -> Issued:
    """For the batches dated in the period; by default for all."""
    from ..report.pdf import render_pdf

    progress.report("Gathering the period's records")
    whole = standing_of(plan.id)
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
    standing, created = replace(whole, looks=looks, findings=findings), now()
    performance, why_not = _performance(standing)
    checked = verify()
    period = Period(
        standing,
        start,
        end,
        created,
        current_user(),
        performance,
        why_not,
        _robustness(standing),
        checked.problems,
        checked.limits,
    )
    progress.report("Writing the PDF")
    title = f"{whole.plan.name}, {start} to {end}"
    return issue(
        f"plan {plan.id} {new_id()}", title, lambda: render_pdf(document_of(period), created, trail_anchor())
    )


def _performance(standing: Standing) -> tuple[SubgroupResult | None, str]:
    """The reference beside all of the period's batches, under the terms of the period's last look."""
    plan = standing.versions[standing.looks[-1][1].plan_version - 1]
    runs = [run for run, look in standing.looks if look.plan_version == plan.version]
    try:
        sets = [plan_reference(plan)[1], *batches_of(runs, counted_pictures(plan.id)).values()]
        if plan.terms.model:
            sets = list(map(load_model(MODELS.find(plan.terms.model)).score, sets))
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


def _can_group(reference: ImageSet, column: str) -> bool:
    """A plan of format 2 may name any column."""
    try:
        return bool(groupable(reference, column))
    except InputError:
        return False


def _robustness(standing: Standing) -> Run | None:
    references = {plan.terms.reference for plan in standing.versions}
    studies = (run for run in list_runs("robustness") if run.sets[0].id in references)
    return next((load_run(run.id) for run in studies), None)
