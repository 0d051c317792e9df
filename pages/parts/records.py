"""Lists of findings, reports and audit records."""

from functools import partial

import streamlit as st

from shiftwatch.core.files import now
from shiftwatch.core.history.changes import what_changed
from shiftwatch.core.render.blocks import Table
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.reports import Issued, issued_pdf
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.finding import Finding
from shiftwatch.core.surveillance.periodic.issuing import issued_tables
from shiftwatch.core.verdicts import Level

from .blocks import Painter, badge
from .downloads import csv_button, pdf_button
from .paging import page_of
from .screens import link
from .session import workspace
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
        when, what, buttons = st.columns([2, 4, 4], vertical_alignment="center")
        when.caption(plain(moment(report.created)))
        what.markdown(plain(report.title))
        with buttons, st.container(horizontal=True):
            pdf_button(
                "Download report",
                partial(issued_pdf, workspace(), report.id),
                f"shiftwatch-report-{report.id}.pdf",
            )
            if tables := issued_tables(workspace(), report.id):
                csv_button(
                    "Its tables",
                    partial(issued_pdf, workspace(), tables.id),
                    f"shiftwatch-report-{report.id}.csv",
                )


def audit_trail() -> None:
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    anchor = left.text_input(
        "The code at the foot of an issued PDF (optional)",
        help="With the code from a PDF that was kept elsewhere, the check also shows that no record up to "
        "that PDF was rewritten.",
    )
    if right.button("Verify the trail", width="stretch"):
        found = verify(workspace(), anchor or None)
        if found.problems:
            st.error(
                plain("\n".join(["The records are not intact.", *found.problems[:10]])),
                icon=":material/warning:",
            )
        else:
            text = f"All {found.records:,} records are intact, and so are the stored sets and models."
            st.success(text, icon=":material/check_circle:")
        for limit in found.limits:
            st.caption(plain(limit))
    entries = workspace().trail()[::-1]
    rows = [
        [
            str(entry.number),
            moment(entry.happened),
            entry.who,
            entry.action,
            what_changed(entry.earlier, entry.value),
        ]
        for entry in (entries[position] for position in page_of(len(entries), 20, "trail"))
    ]
    Painter("trail").block(Table(["Record", "When", "Who", "What", "Changes"], rows))
