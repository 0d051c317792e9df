import streamlit as st

from core.plans import Standing
from core.report import standing as board
from core.report.blocks import side_by_side
from core.report.common import synthetic_notice
from core.workflows.example import load_example
from core.workflows.history import list_runs
from core.workflows.plans import list_plans, standing_of
from pages.parts import choices, jobs
from pages.parts.blocks import Painter
from pages.parts.records import finding_rows
from pages.parts.runs import run_rows
from pages.parts.screens import go, link
from pages.parts.text import plain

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


def show_plan(standing: Standing) -> None:
    plan, looks = standing.plan, [look for _, look in standing.current_looks][-36:]
    painter = Painter(plan.id)
    st.subheader(plain(plan.name), anchor=False)
    painter.block(board.banner(standing))
    for block in synthetic_notice([summary for run, _ in standing.looks for summary in run.sets]):
        painter.block(block)
    finding_rows(standing.open_findings)
    link("plans", "Add a batch, or issue the report", plan=plan.id)
    if looks:
        painter.block(board.timeline(looks))
        for block in side_by_side(
            [*board.triage_rates(looks), *board.performance(looks, plan.terms.claimed)]
        ):
            painter.block(block)


def first_steps() -> None:
    st.markdown("Is your model still seeing the kind of images that it was validated on?")
    for column, (title, text, screen) in zip(st.columns(3, border=True), STEPS, strict=True):
        with column:
            st.markdown(f"**{plain(title)}**\n\n{text}")
            link(screen)


jobs.show_interrupted()
standings = [standing_of(plan.id) for plan in list_plans()]
if not standings:
    first_steps()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Load the example study", type="primary", icon=":material/science:"):
            jobs.start("Loading the example study", "overview", load_example)
        st.caption("Synthetic fundus images, made on this machine: a year in which a camera changes.")
if study := jobs.follow("overview"):
    choices.remember(reference=study.reference, deployment=study.after_change)
    go("shift_test")
for standing in sorted(standings, key=lambda each: not each.open_findings):
    show_plan(standing)
if runs := list_runs(most=5):
    st.subheader("Latest runs", anchor=False)
    run_rows(runs, key="latest")
