from functools import partial
from typing import Any

import streamlit as st

from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.store.workspace import Workspace
from shiftwatch.core.surveillance import status_report as board
from shiftwatch.core.surveillance.periodic.issuing import issue_report, issued_reports
from shiftwatch.core.surveillance.plan_sets import sets_of_plan
from shiftwatch.core.surveillance.plans import list_plans
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.core.wording import count
from shiftwatch.pages.parts import choices, jobs
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.labels import labels_form
from shiftwatch.pages.parts.paging import show_tabs
from shiftwatch.pages.parts.plan_form import plan_form
from shiftwatch.pages.parts.records import report_rows
from shiftwatch.pages.parts.runs import run_rows
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import stored_sets, workspace
from shiftwatch.pages.parts.text import plain

SCREEN = "plans"


def batches(status: PlanStatus, sets: list[StoredSet]) -> None:
    def count_them(acting: Workspace) -> Any:
        from shiftwatch.core.surveillance.batches import add_batches

        return add_batches(acting, status.plan, stored, by_month=by_month)

    left, middle, right = st.columns([4, 3, 2], vertical_alignment="bottom")
    with left:
        stored = choices.choose_set("deployment", sets, "Set from the field")
    ready = choices.are_ready(stored)
    dated = ready and "date" in stored_sets().open(stored).table
    by_month = middle.toggle("A batch for each month", dated, disabled=not dated, key=f"by month {stored.id}")
    if right.button("Add to the plan", type="primary", width="stretch", disabled=not ready):
        jobs.start(
            f"Counting {stored.name}",
            SCREEN,
            partial(count_them, workspace()),
            (status.plan.id, stored.id, by_month),
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "A batch cannot be taken back. What the plan has counted is never counted again.",
            width="content",
        )
        link("image_sets", "Upload a batch")
    slot = f"arrivals {status.plan.id} {stored.id}"
    st.session_state[slot] = jobs.follow(SCREEN) or st.session_state.get(slot)
    if arrivals := st.session_state[slot]:
        st.info(
            plain("\n".join([f"Added {count(len(arrivals.runs), 'batch')}.", *arrivals.messages])),
            icon=":material/info:",
        )
    run_rows([run for run, _ in reversed(status.looks)], key=f"looks {status.plan.id}")


def reports(status: PlanStatus) -> None:
    days = status.days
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
            partial(issue_report, workspace(), status.plan, start, end),
            (status.plan.id, start, end),
        )
    jobs.follow("report")
    if status.open_findings:
        st.caption("A finding is still open, and the report will say so.")
    report_rows(issued_reports(workspace(), status.plan))


def terms(status: PlanStatus, sets: list[StoredSet]) -> None:
    with st.expander("Make a new version", key=f"version {status.plan.version}", icon=":material/edit:"):
        if plan_form(sets, status.plan):
            st.rerun()
    for plan in reversed(status.versions):
        st.markdown(f"**Version {plan.version}**")
        Painter(plan.id).block(board.terms_table(plan))


sets = choices.needs_sets(
    1, "A plan sets out how a device is watched, month after month. It needs a reference set."
)
plans = {plan.id: plan.name for plan in list_plans(workspace())}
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
status = status_of(workspace(), choices.carried("Plan", plans, "plan"))
Painter("plan").block(board.banner(status))
for finding in status.open_findings:
    link("finding", "Open the finding", id=finding.id)
show_tabs(
    {
        "Batches": lambda: batches(status, sets),
        "Labels": lambda: labels_form(sets_of_plan(workspace(), status.plan), status.plan.id),
        "Periodic report": lambda: reports(status),
        "Terms and versions": lambda: terms(status, sets),
    },
    "plan view",
)
