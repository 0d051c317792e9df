from functools import partial

import streamlit as st

from shiftwatch.core.store.actor import Right
from shiftwatch.core.surveillance.periodic.issuing import issue_report, issued_reports, whole_span
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.pages.parts import choices, jobs, needs
from shiftwatch.pages.parts.records import report_rows
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import may, workspace


def report_form(status: PlanStatus) -> None:
    left, right, _ = st.columns(3)
    start, end = (
        place.date_input(title, day, format="YYYY-MM-DD")
        for place, title, day in zip((left, right), ("From", "To"), whole_span(status), strict=True)
    )
    conclusion = st.text_area(
        "Your conclusion (optional)",
        help="It is printed on the first page, under your name.",
        **choices.kept(f"conclusion {status.plan.id}"),
    )
    if st.button("Issue the report", type="primary"):
        work = partial(issue_report, workspace(), status.plan, start, end, conclusion)
        jobs.start("Issuing the report", "report", work, (status.plan.id, start, end, conclusion))
    jobs.follow("report")
    if status.open_findings:
        st.caption("A finding is still open, and the report will say so.")


PURPOSE = "A periodic report says how a device did over a period, and what people decided."
plans = needs.needs_a_plan(PURPOSE)
st.markdown(PURPOSE)
status = status_of(workspace(), choices.choose_plan(plans))
if not status.batches:
    st.info("A report needs at least one batch.", icon=":material/info:")
    link("device", "Add a batch", plan=status.plan.id, view="Batches")
elif may(Right.ISSUE_REPORTS):
    report_form(status)
report_rows(issued_reports(workspace(), status.plan))
