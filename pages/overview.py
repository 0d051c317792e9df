from functools import partial

import streamlit as st

from shiftwatch.core.checks.notices import notices
from shiftwatch.core.example.study import load_example
from shiftwatch.core.render.blocks import side_by_side
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.surveillance import status_report as board
from shiftwatch.core.surveillance.plans import list_plans
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.pages.parts import choices, jobs
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.checks import show_interrupted
from shiftwatch.pages.parts.records import finding_rows
from shiftwatch.pages.parts.runs import run_rows
from shiftwatch.pages.parts.screens import go, link
from shiftwatch.pages.parts.session import workspace
from shiftwatch.pages.parts.text import plain

STEPS = (
    (
        "1. Add your images",
        "The set that the model was validated on, and a batch from the field.",
        "image_sets",
    ),
    ("2. Test for a shift", "Get a plain verdict, what changed, and a PDF for the file.", "shift_test"),
    (
        "3. Watch every month",
        "A plan adds up evidence from batch to batch, and keeps the record for an audit.",
        "plans",
    ),
)


def show_plan(status: PlanStatus) -> None:
    plan, looks = status.plan, [look for _, look in status.current_looks][-36:]
    painter = Painter(plan.id)
    st.subheader(plain(plan.name), anchor=False)
    painter.block(board.banner(status))
    for block in notices([summary for run, _ in status.looks for summary in run.sets]):
        painter.block(block)
    finding_rows(status.open_findings)
    link("plans", "Add a batch, or issue the report", plan=plan.id)
    if looks:
        painter.block(board.timeline(looks))
        for block in side_by_side(
            [*board.triage_rates(looks), *board.performance(status.current_looks[-36:], plan.terms.claimed)]
        ):
            painter.block(block)


def first_steps() -> None:
    st.markdown("Is your model still seeing the kind of images that it was validated on?")
    for column, (title, text, screen) in zip(st.columns(3, border=True), STEPS, strict=True):
        with column:
            st.markdown(f"**{plain(title)}**\n\n{text}")
            link(screen)


show_interrupted()
statuses = [status_of(workspace(), plan.id) for plan in list_plans(workspace())]
if not statuses:
    first_steps()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Load the example study", type="primary", icon=":material/science:"):
            jobs.start("Loading the example study", "overview", partial(load_example, workspace()))
        st.caption("Synthetic fundus images, made on this machine: a year in which a camera changes.")
if study := jobs.follow("overview"):
    choices.remember(reference=study.reference, deployment=study.after_change)
    go("shift_test")
for status in sorted(statuses, key=lambda each: not each.open_findings):
    show_plan(status)
if runs := list_runs(workspace(), most=5):
    st.subheader("Latest runs", anchor=False)
    run_rows(runs, key="latest")
