"""Measure a period from its cases, each placed by its own date and read with today's labels."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import pandas as pd

from ...cases.cases import Cases, stacked
from ...cases.judging.flags import LabelQuestionError
from ...checks.subgroups.analysis import analyse
from ...checks.subgroups.grouping import groupable
from ...checks.subgroups.result import SubgroupResult
from ...errors import InputError
from ...store.runs import counted_pictures
from ...store.sets import Sets
from ...store.workspace import Workspace
from ...wording import spoken
from ..measures import measures_of
from ..monitors.readable import UNREADABLE
from ..monitors.timeline import REFERENCE, Batch, Timeline
from ..plan import Plan
from ..plan_sets import counted_batches, plan_inputs, scored_batches
from ..status import Looked, PlanStatus
from .period import VersionFigures


def batches_between(status: PlanStatus, start: date, end: date) -> list[Looked]:
    """A batch of format 2 has no first day, and then its sets' months tell."""

    def first_day(looked: Looked) -> date:
        run, look = looked
        month = run.sets[-1].period[:7]
        return look.first_day or (date.fromisoformat(f"{month}-01") if month else look.day)

    return [each for each in status.batches if first_day(each) <= end and each[1].day >= start]


def figures_of(
    workspace: Workspace, status: PlanStatus, start: date, end: date, *, judge: bool
) -> list[VersionFigures]:
    """For each version with a batch in the period. With `judge`, its subgroups and claims too."""
    counted, found = counted_pictures(workspace, status.plan.id), []
    for plan in status.versions:
        if not (
            looked := [
                each for each in batches_between(status, start, end) if each[1].plan_version == plan.version
            ]
        ):
            continue
        batches = counted_batches(Sets(workspace), looked, counted, [])
        at_hand = sum(len(part) for batch in batches for part in batch.parts)
        figures = VersionFigures(
            plan,
            cases=sum(len(part) for batch in batches for _, part in _by_month(batch, start, end)),
            unplaced=sum(len(set(counted[run.id])) for run, _ in looked) - at_hand,
        )
        found.append(_measured(workspace, figures, batches, start, end, judge))
    return found


def _by_month(batch: Batch, start: date, end: date) -> Iterator[tuple[str, Cases]]:
    """A case without a date takes its batch's last day."""
    for part in batch.parts:
        dates = part.table.get("date", pd.Series(index=part.table.index, dtype="datetime64[s]")).fillna(
            pd.Timestamp(batch.added)
        )
        inside = dates.between(pd.Timestamp(start), pd.Timestamp(end))
        months = dates.dt.to_period("M")
        yield from (
            (str(month), part.select(inside & (months == month))) for month in months[inside].unique()
        )


def _measured(
    workspace: Workspace, figures: VersionFigures, batches: list[Batch], start: date, end: date, judge: bool
) -> VersionFigures:
    plan, reference = figures.plan, list[Batch]()
    try:
        cases, model = plan_inputs(workspace, plan)
        reference += [] if cases is None else [Batch(REFERENCE, "the reference", [cases])]
        scored = scored_batches(
            model, [*reference, *batches], [each.number for each in (*reference, *batches)], []
        )
        reference, batches = scored[: len(reference)], scored[len(reference) :]
    except UNREADABLE:  # Results in the tables can still be measured without the reference.
        reference = []
        if plan.terms.model:
            return replace(
                figures, why_no_performance="The plan's model or reference has changed, or cannot be read."
            )
    months: dict[str, list[Cases]] = {}
    for month, part in sorted(
        (each for batch in batches for each in _by_month(batch, start, end)), key=lambda each: each[0]
    ):
        months.setdefault(month, []).append(part)
    if not months:
        return replace(figures, why_no_performance="None of its cases is at hand and dated in the period.")
    field = stacked([part for parts in months.values() for part in parts])
    monthly = Timeline(plan.terms, [*reference, *(Batch(1, month, parts) for month, parts in months.items())])
    figures = replace(
        figures,
        by_month={month: measures_of(monthly, i) for i, month in enumerate(months, len(reference))},
        whole=measures_of(Timeline(plan.terms, [*reference, Batch(1, "", [field])]), len(reference)),
    )
    if not judge:
        return figures
    performance, why_not = _performance(plan, field, reference[0].cases if reference else None)
    if performance and figures.unplaced:
        gap = f"{figures.unplaced:,} counted cases are left out, as their sets were deleted or changed."
        performance = replace(performance, gaps=[*performance.gaps, gap])
    return replace(figures, performance=performance, why_no_performance=why_not)


def _performance(plan: Plan, field: Cases, reference: Cases | None) -> tuple[SubgroupResult | None, str]:
    if not field.labelled.any():
        return None, "No case of the period has a label."
    like = reference if reference is not None and reference.labelled.any() else None
    usable = [column for column in plan.terms.subgroups if _can_group(field, column)]
    try:
        found = analyse(
            {"deployment": field}, [[column] for column in usable], plan.terms.task, plan.terms.claimed, like
        )
    except LabelQuestionError:  # It quotes labels, which may be free text.
        return None, "The plan does not settle what some labels mean."
    except InputError:  # Its message may name files, which must stay out of the PDF.
        return None, "The labelled cases have no results that the plan can read."
    gaps = [
        f"The plan's subgroups by {spoken(column)} are left out: "
        "the period lacks that column, or it could identify patients."
        for column in plan.terms.subgroups
        if column not in usable
    ]
    return replace(found, versions=field.model, gaps=[*found.gaps, *gaps]), ""


def _can_group(cases: Cases, column: str) -> bool:
    try:
        return bool(groupable(cases, column))
    except InputError:
        return False
