import streamlit as st

from shiftwatch.core.store.runs import load_run
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import workspace

with st.container(horizontal=True):
    link("history", "All runs")
    run = load_run(workspace(), st.query_params.get("id", ""))
    if run.plan:
        link("device", "Its device", plan=run.plan)
show_run(run)
