"""Lists of findings and reports."""

from functools import partial

import streamlit as st

from shiftwatch.core.files import now
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.reports import Issued, issued_pdf
from shiftwatch.core.surveillance.finding import Finding
from shiftwatch.core.surveillance.periodic.approval import approve, report_pdf, sign_offs
from shiftwatch.core.surveillance.periodic.issuing import issued_tables, report_csv
from shiftwatch.core.surveillance.periodic.sign_off import APPROVED, MEANINGS, PREPARED
from shiftwatch.core.verdicts import Level

from .blocks import badge
from .downloads import csv_button, pdf_button
from .screens import link
from .session import may, workspace
from .text import plain


def finding_rows(findings: list[Finding], plans: dict[str, str] | None = None) -> None:
    """`plans` gives their names, where the findings are of several."""
    for finding in findings:
        what, who, state = st.columns([7, 5, 2], vertical_alignment="center", gap="xsmall")
        with what:
            link("finding", finding.title, id=finding.id)
        about = [
            (plans or {}).get(finding.plan),
            finding.owner or "No owner yet",
            f"due {finding.due}" if finding.due else "",
        ]
        who.caption(plain(", ".join(filter(None, about))))
        late = badge(Level.ALARM, "Overdue") if finding.days_overdue(now().date()) else ""
        closed = badge(None, "Accepted" if finding.accepted else "Closed")
        state.markdown(closed if finding.closed else f"{badge(finding.level, finding.level.word)} {late}")


def report_rows(reports: list[Issued]) -> None:
    for report in reports:
        steps, name = sign_offs(workspace(), report.id), f"shiftwatch-report-{report.id}"
        what, buttons = st.container(border=True).columns([5, 6], vertical_alignment="center")
        what.markdown(plain(report.title))
        said = [f"{each.step} by {each.who}, {moment(each.when)}." for each in steps.values()]
        waits = steps and APPROVED not in steps
        what.caption(
            plain("\n".join([*said, *(["Not approved yet."] if waits else [])]) or moment(report.created))
        )
        with buttons, st.container(horizontal=True):
            pdf_button("Download report", partial(report_pdf, workspace(), report), f"{name}.pdf")
            if APPROVED in steps:
                pdf_button("As prepared", partial(issued_pdf, workspace(), report.id), f"{name}-prepared.pdf")
            if issued_tables(workspace(), report.id):
                csv_button("Its tables", partial(report_csv, workspace(), report), f"{name}.csv")
            if waits and may(Right.ISSUE_REPORTS) and not workspace().actor.is_called(steps[PREPARED].who):
                _approval(report)


def _approval(report: Issued) -> None:
    with st.popover("Approve", key=f"approve {report.id}", icon=":material/approval:"):
        text = f"The trail and the PDF will say of you, for good: {MEANINGS[APPROVED]}."
        st.markdown(plain(text))
        if st.button("Approve the report", key=f"sure {report.id}", type="primary"):
            approve(workspace(), report)
            st.rerun()
