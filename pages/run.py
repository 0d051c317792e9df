import streamlit as st

from core.workflows.history import load_run
from pages.parts.runs import show_run
from pages.parts.screens import link

link("history", "All runs")
show_run(load_run(st.query_params.get("id", "")))
