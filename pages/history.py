import streamlit as st

from core.report.common import moment
from core.report.kinds import KINDS, document_of
from core.runs import Run
from core.workflows.findings import list_findings
from core.workflows.history import find_runs, load_run, pictures_of
from core.workflows.periodic import issued_reports
from pages.parts import jobs, records
from pages.parts.blocks import Painter
from pages.parts.paging import show_tabs
from pages.parts.runs import run_rows
from pages.parts.screens import link

MOST_TO_COMPARE = 200


def filtered_runs() -> list[Run]:
    first, second, third, fourth = st.columns([3, 3, 2, 2], vertical_alignment="bottom")
    text = first.text_input("Search", placeholder="A set, a plan or a result")
    kinds = second.multiselect("Kind", KINDS, format_func=lambda kind: KINDS[kind].title, placeholder="All")
    since = third.date_input("Recorded since", None, format="YYYY-MM-DD")
    return find_runs(
        kinds=kinds, text=text, since=since, alerts_only=fourth.toggle("Alarms and changes only")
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
            run = load_run(st.selectbox(("One run", "Another")[number], titles, number, titles.__getitem__))
            Painter(f"compared {number}", pictures_of(run), stacked=True).sections(document_of(run).sections)


def findings() -> None:
    if not (found := list_findings()):
        st.info("There are no findings. An alarm under a plan opens one.", icon=":material/info:")
    records.finding_rows(found)


def reports() -> None:
    if not (found := issued_reports()):
        st.info("No periodic report has been issued.", icon=":material/info:")
        link("plans", "Issue one from a plan")
    records.report_rows(found)


jobs.show_interrupted()
show_tabs(
    {
        "Runs": runs,
        "Compare": compare,
        "Findings": findings,
        "Reports": reports,
        "Audit trail": records.audit_trail,
    },
    "history view",
)
