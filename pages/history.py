import streamlit as st

from shiftwatch.core.history.kinds import KINDS, document_of
from shiftwatch.core.history.pictures import pictures_of
from shiftwatch.core.history.search import find_runs
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.run import Run
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.surveillance.findings import list_findings
from shiftwatch.core.surveillance.periodic.issuing import issued_reports
from shiftwatch.pages.parts import records
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.checks import show_interrupted
from shiftwatch.pages.parts.paging import show_tabs
from shiftwatch.pages.parts.runs import run_rows
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import workspace
from shiftwatch.pages.parts.trail import audit_trail

MOST_TO_COMPARE = 200


def filtered_runs() -> list[Run]:
    first, second, third, fourth = st.columns([3, 3, 2, 2], vertical_alignment="bottom")
    text = first.text_input("Search", placeholder="A set, a plan or a result")
    kinds = second.multiselect("Kind", KINDS, format_func=lambda kind: KINDS[kind].title, placeholder="All")
    since = third.date_input("Recorded since", None, format="YYYY-MM-DD")
    return find_runs(
        workspace(), kinds=kinds, text=text, since=since, alerts_only=fourth.toggle("Alarms and changes only")
    )


def runs() -> None:
    found = filtered_runs()
    if not found:
        st.info(
            "No run is recorded, or none matches. Every check that you run is kept here.",
            icon=":material/info:",
        )
        link("shift_test", "Run a shift test")
    run_rows(found, key="runs")


def compare() -> None:
    titles = {run.id: f"{run.title}, {moment(run.created)}" for run in filtered_runs()[:MOST_TO_COMPARE]}
    if len(titles) < 2:
        st.info("Comparing takes two runs.", icon=":material/info:")
        return
    for number, column in enumerate(st.columns(2, gap="large")):
        with column:
            run = load_run(
                workspace(), st.selectbox(("One run", "Another")[number], titles, number, titles.__getitem__)
            )
            Painter(f"compared {number}", pictures_of(workspace(), run), stacked=True).sections(
                document_of(run).sections
            )


def findings() -> None:
    if not (found := list_findings(workspace())):
        st.info("There are no findings. An alarm under a plan opens one.", icon=":material/info:")
    records.finding_rows(found)


def reports() -> None:
    if not (found := issued_reports(workspace())):
        st.info("No periodic report has been issued.", icon=":material/info:")
        link("plans", "Issue one from a plan")
    records.report_rows(found)


show_interrupted()
show_tabs(
    {
        "Runs": runs,
        "Compare": compare,
        "Findings": findings,
        "Reports": reports,
        "Audit trail": audit_trail,
    },
    "history view",
)
