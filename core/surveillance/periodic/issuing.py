"""Issue the periodic report of a plan, with its tables."""

import hashlib
from collections import Counter
from datetime import date, timedelta

import pandas as pd

from ... import progress
from ...checks.audit.stored import Audits, StoredAudit
from ...checks.robustness.check import ROBUSTNESS
from ...checks.triage.decisions import decisions_on
from ...errors import InputError
from ...files import new_id, now
from ...store.anchors import trail_anchor
from ...store.attachments import Attachments
from ...store.exports import exported
from ...store.reports import Issued, ReportIssued, issue, issued_pdf, list_issued
from ...store.run import Run
from ...store.runs import counted_pictures, list_runs, load_run
from ...store.stored_set import withdrawn_imports
from ...store.verification import verify
from ...store.workspace import Workspace
from ..audits import audits_under
from ..batches import look_again
from ..plan import Plan
from ..status import PlanStatus, status_of
from .approval import record_preparation
from .document import document_of, tables_of
from .figures import batches_between, figures_of
from .period import Period
from .sign_off import MEANINGS, PREPARED, SignOff


def issued_reports(workspace: Workspace, plan: Plan | None = None) -> list[Issued]:
    return list_issued(workspace, f"plan {plan.id if plan else ''}")


def issued_tables(workspace: Workspace, report_id: str) -> Issued | None:
    """Stored like a PDF, as CSV. A report of format 2 has none."""
    return next(iter(list_issued(workspace, f"tables {report_id}")), None)


def report_csv(workspace: Workspace, report: Issued) -> bytes:
    if not (tables := issued_tables(workspace, report.id)):
        raise InputError(f"The report {report.id} was issued without tables. Issue a new one for its period.")
    return exported(
        workspace, f"the tables of the report {report.title}", lambda: issued_pdf(workspace, tables.id)
    )


def find_report(workspace: Workspace, report_id: str) -> Issued:
    for report in issued_reports(workspace):
        if report.id == report_id:
            return report
    raise InputError(
        f"There is no periodic report '{report_id}'.", in_code="'shiftwatch approve' lists those there are."
    )


def whole_span(status: PlanStatus) -> tuple[date, date]:
    days = [day for _, look in status.batches for day in (look.first_day or look.day, look.day)] or [
        status.today
    ]
    return min(days).replace(day=1), min(pd.Period(max(days), "M").end_time.date(), max(*days, status.today))


def issue_report(
    workspace: Workspace, plan: Plan, start: date | None = None, end: date | None = None, conclusion: str = ""
) -> Issued:
    """For the cases dated in the period; by default for all."""
    from ...render.pdf import laid_out, typeset

    workspace.require(ReportIssued)
    look_again(workspace, [plan])
    progress.report("Gathering the period's records")
    period = period_of(workspace, status_of(workspace, plan.id), start, end, conclusion.strip())
    progress.report("Writing the PDF")
    title, document = f"{period.status.plan.name}, {period.start} to {period.end}", document_of(period)
    pages, tables = laid_out(document), tables_of(document)
    pdf = typeset(pages, period.issued, trail_anchor(workspace))
    issued = issue(workspace, f"plan {plan.id} {new_id()}", title, lambda: pdf)
    issue(workspace, f"tables {issued.id}", f"{title}, as tables", lambda: tables)
    prepared = SignOff(
        PREPARED, period.issuer, period.issued, MEANINGS[PREPARED], hashlib.sha256(pdf).hexdigest()
    )
    record_preparation(workspace, issued, prepared, pages)
    return issued


def period_of(
    workspace: Workspace, status: PlanStatus, start: date | None, end: date | None, conclusion: str = ""
) -> Period:
    first, last = whole_span(status)
    start, end = start or first, end or last
    if start > end or not (batches := batches_between(status, start, end)):
        raise InputError(
            f"The plan '{status.plan.name}' has no batch from {start} to {end}. Add one, or widen the period."
        )
    counted, checked, previous = (
        counted_pictures(workspace, status.plan.id),
        verify(workspace),
        _previous(start, end),
    )
    pictures = {picture for run, _ in batches for picture in counted[run.id]}
    return Period(
        status=status,
        start=start,
        end=end,
        issued=now(),
        issuer=workspace.actor.name,
        conclusion=conclusion,
        batches=batches,
        versions=figures_of(workspace, status, start, end, judge=True),
        previous=previous,
        before=figures_of(workspace, status, *previous, judge=False),
        decisions=Counter(each.decision for each in decisions_on(workspace, pictures).values()),
        robustness=_robustness(workspace, status),
        audits=_audits(workspace, status, pictures),
        attachments=Counter(each.finding for each in Attachments(workspace).all()),
        trail_problems=checked.problems,
        trail_limits=checked.limits,
    )


def _previous(start: date, end: date) -> tuple[date, date]:
    """As many months, if the period is whole months, and otherwise as many days."""
    last = start - timedelta(1)
    if start.day == (end + timedelta(1)).day == 1:
        months = (pd.Period(end, "M") - pd.Period(start, "M")).n + 1
        return (pd.Period(start, "M") - months).start_time.date(), last
    return last - (end - start), last


def _audits(
    workspace: Workspace, status: PlanStatus, pictures: set[str]
) -> list[tuple[StoredAudit, Run | None]]:
    withdrawn = withdrawn_imports(status.sets.values())
    return [
        (
            audit,
            load_run(workspace, audit.latest_run) if audit.latest_run and audit.id not in withdrawn else None,
        )
        for audit in audits_under(workspace, status.plan.id)
        if not pictures.isdisjoint(Audits(workspace).frame(audit).table["picture"])
    ]


def _robustness(workspace: Workspace, status: PlanStatus) -> Run | None:
    references = {plan.terms.reference for plan in status.versions}
    studies = (run for run in list_runs(workspace, ROBUSTNESS.name) if run.sets[0].id in references)
    return next((load_run(workspace, run.id) for run in studies), None)
