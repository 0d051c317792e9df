import streamlit as st

from core.workflows.history import load_run
from pages.parts.runs import show_run
from pages.parts.screens import link

with st.container(horizontal=True):
    link("history", "All runs")
    run = load_run(st.query_params.get("id", ""))
    if run.plan:
        link("plans", "Its plan and findings", plan=run.plan)
show_run(run)
