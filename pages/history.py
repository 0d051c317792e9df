import streamlit as st

from shiftwatch.core.history.kinds import KINDS, document_of
from shiftwatch.core.history.pictures import pictures_of
from shiftwatch.core.history.search import distinct_title, find_runs
from shiftwatch.core.store.run import Run
from shiftwatch.core.store.runs import load_run
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.checks import show_interrupted
from shiftwatch.pages.parts.choices import carried, kept
from shiftwatch.pages.parts.paging import show_tabs
from shiftwatch.pages.parts.runs import run_rows
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import workspace
from shiftwatch.pages.parts.text import plain
from shiftwatch.pages.parts.trail import audit_trail

MOST_TO_COMPARE = 200


def filtered_runs() -> list[Run]:
    first, second, third, fourth = st.columns([3, 3, 2, 2], vertical_alignment="bottom")
    text = first.text_input("Search", placeholder="A set, a plan or a result", **kept("history search"))
    kinds = second.multiselect(
        "Kind", KINDS, format_func=lambda kind: KINDS[kind].title, placeholder="All", **kept("history kinds")
    )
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
    titles = {run.id: distinct_title(run) for run in filtered_runs()[:MOST_TO_COMPARE]}
    if len(titles) < 2:
        st.info("Comparing takes two runs.", icon=":material/info:")
        return
    for number, column in enumerate(st.columns(2, gap="large")):
        with column:
            name = ("one run", "another")[number]
            if st.session_state.get(name) not in titles:
                st.session_state[name] = list(titles)[number]
            run = load_run(workspace(), carried(name.capitalize(), titles, name))
            st.caption(plain(titles[run.id]))
            Painter(f"compared {number}", pictures_of(workspace(), run), stacked=True).sections(
                document_of(run).sections
            )


show_interrupted()
show_tabs(
    {
        "Runs": runs,
        "Compare": compare,
        "Audit trail": audit_trail,
    },
    "history view",
)
