"""Load the example study, and remove it again."""

from functools import partial

import streamlit as st

from shiftwatch.core.example.study import example_plans, load_example, remove_example
from shiftwatch.core.store.actor import Right
from shiftwatch.core.wording import listing

from . import choices, jobs
from .screens import go
from .session import may, stored_sets, workspace
from .text import plain

_JOBS = "example"


def example_controls() -> None:
    sets, plans = [each for each in stored_sets().all() if each.synthetic], example_plans(workspace())
    allowed = may(Right.MANAGE_PLANS) and may(Right.MANAGE_DATA)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not (sets and plans) and st.button(
            "Load the example study", type="primary", icon=":material/science:", disabled=not allowed
        ):
            jobs.start("Loading the example study", _JOBS, partial(load_example, workspace()))
        if allowed and (sets or plans):
            with st.popover("Remove the example", icon=":material/delete:"):
                names = [*(each.name for each in sets), *(plan.name for plan in plans)]
                text = f"This removes {listing(map(repr, names), most=20)}. Past runs stay under History."
                st.markdown(plain(text))
                if st.button("Remove it", type="primary"):
                    remove_example(workspace())
                    st.rerun()
        st.caption(
            "Synthetic fundus images, made on this machine: a year with a harmless change and a harmful one."
        )
    if study := jobs.follow(_JOBS):
        choices.remember(deployment=study.field_year)
        st.session_state["reference"] = study.reference.id
        go("device", plan=study.plan.id)
