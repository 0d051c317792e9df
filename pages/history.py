import streamlit as st

from core.workflows.history import list_runs, load_run
from pages.parts import jobs
from pages.parts.paging import page_of
from pages.parts.runs import run_rows, show_run
from pages.parts.screens import link

if run_id := st.query_params.get("run"):
    link("history", "All runs")
    show_run(load_run(run_id))
    st.stop()

jobs.show_interrupted()
runs = list_runs()
if not runs:
    st.info("Nothing is recorded yet. Every test that you run is kept here.", icon=":material/info:")
    link("shift_test", "Run a shift test")
run_rows([runs[position] for position in page_of(len(runs), 15, "runs")])
