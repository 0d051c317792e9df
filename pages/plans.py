from typing import Any

import streamlit as st

from core.plans import Standing
from core.report import standing as board
from core.wording import count
from core.workflows.periodic import issue_report, issued_reports
from core.workflows.plans import list_plans, standing_of
from core.workflows.sets import StoredSet, open_set
from pages.parts import choices, jobs, resources
from pages.parts.blocks import Painter
from pages.parts.paging import show_tabs
from pages.parts.plan_form import plan_form
from pages.parts.records import report_rows
from pages.parts.runs import run_rows
from pages.parts.screens import link
from pages.parts.text import plain

SCREEN = "plans"


def batches(standing: Standing, sets: list[StoredSet]) -> None:
    def count_them() -> Any:
        from core.workflows.monitoring import add_batches

        return add_batches(standing.plan, stored, by_month=by_month, encoder=resources.encoder())

    left, middle, right = st.columns([4, 3, 2], vertical_alignment="bottom")
    with left:
        stored = choices.choose_set("deployment", sets, "Images from the field")
    ready = choices.are_ready(stored)
    dated = ready and "date" in open_set(stored).table
    by_month = middle.toggle("A batch for each month", dated, disabled=not dated, key=f"by month {stored.id}")
    if right.button("Add to the plan", type="primary", width="stretch", disabled=not ready):
        jobs.start(f"Counting {stored.name}", SCREEN, count_them, (standing.plan.id, stored.id, by_month))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "A batch cannot be taken back. Images that the plan has counted are never counted again.",
            width="content",
        )
        link("image_sets", "Upload a batch")
    slot = f"arrivals {standing.plan.id} {stored.id}"
    st.session_state[slot] = jobs.follow(SCREEN) or st.session_state.get(slot)
    if arrivals := st.session_state[slot]:
        st.info(
            plain("\n".join([f"Added {count(len(arrivals.runs), 'batch')}.", *arrivals.messages])),
            icon=":material/info:",
        )
    run_rows([run for run, _ in reversed(standing.looks)], key=f"looks {standing.plan.id}")


def reports(standing: Standing) -> None:
    days = standing.days
    if not days:
        st.markdown("A report needs at least one batch.")
        return
    left, middle, right = st.columns([3, 3, 2], vertical_alignment="bottom")
    start = left.date_input("From", min(days).replace(day=1), format="YYYY-MM-DD")
    end = middle.date_input("To", max(days), format="YYYY-MM-DD")
    if right.button("Issue the report", type="primary", width="stretch"):
        jobs.start(
            "Issuing the report",
            "report",
            lambda: issue_report(standing.plan, start, end),
            (standing.plan.id, start, end),
        )
    jobs.follow("report")
    if standing.open_findings:
        st.caption("A finding is still open, and the report will say so.")
    report_rows(issued_reports(standing.plan))


def terms(standing: Standing, sets: list[StoredSet]) -> None:
    with st.expander("Make a new version", key=f"version {standing.plan.version}", icon=":material/edit:"):
        if plan_form(sets, standing.plan):
            st.rerun()
    for plan in reversed(standing.versions):
        st.markdown(f"**Version {plan.version}**")
        Painter(plan.id).block(board.terms_table(plan))


sets = choices.needs_sets(
    1, "A plan sets out how a device is watched, month after month. It needs a reference set."
)
plans = {plan.id: plan.name for plan in list_plans()}
if not plans:
    st.markdown(
        "A plan sets out how a device is watched before its data arrives, and keeps false alarms within a budget."
    )
with st.expander("Make a plan", not plans, key=f"make {len(plans)}", icon=":material/add:"):
    if made := plan_form(sets, None):
        st.session_state["plan"] = made.id
        st.rerun()
if not plans:
    st.stop()
if (wanted := st.query_params.pop("plan", None)) in plans:
    st.session_state["plan"] = wanted
standing = standing_of(choices.carried("Plan", plans, "plan"))
Painter("plan").block(board.banner(standing))
for finding in standing.open_findings:
    link("finding", "Open the finding", id=finding.id)
show_tabs(
    {
        "Batches": lambda: batches(standing, sets),
        "Periodic report": lambda: reports(standing),
        "Terms and versions": lambda: terms(standing, sets),
    },
    "plan view",
)
