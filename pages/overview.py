import streamlit as st

from core.workflows.example import load_example
from core.workflows.history import list_runs
from pages.parts import choices, jobs
from pages.parts.runs import run_rows
from pages.parts.screens import go, link

jobs.show_interrupted()
if study := jobs.follow("overview"):
    choices.remember(reference=study.reference, deployment=study.after_change)
    go("shift_test")
run_rows(list_runs(most=5))
link("image_sets")
if st.button("Load the example study", type="primary"):
    jobs.start("Loading the example study", "overview", load_example)
