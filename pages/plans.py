import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.plans import list_plans, retire_plan
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.core.surveillance.terms_report import terms_table
from shiftwatch.pages.parts import choices, needs
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.plan_form import plan_form
from shiftwatch.pages.parts.screens import go, link
from shiftwatch.pages.parts.session import may, workspace
from shiftwatch.pages.parts.text import plain


def terms_forms(status: PlanStatus, sets: list[StoredSet]) -> None:
    with st.expander("Make a new version", key=f"version {status.plan.version}", icon=":material/edit:"):
        if plan_form(sets, status.plan):
            st.rerun()
    if not status.is_retired:
        with st.expander("Retire the plan", icon=":material/archive:"), st.form("retire", border=False):
            reason = st.text_input(
                "Why is the device no longer watched?",
                help="Its records stay, and a new version brings it back.",
            )
            if st.form_submit_button("Retire it"):
                try:
                    retire_plan(workspace(), status.plan, reason)
                    st.rerun()
                except InputError as error:
                    st.error(plain(error), icon=":material/error:")


plans = list_plans(workspace())
st.markdown(
    "A plan sets out how a device is watched before its data arrives, and keeps false alarms within a budget."
)
sets = needs.needs_sets(0 if plans else 1, "It needs a set of images or results.")
if may(Right.MANAGE_PLANS):
    with st.expander("Make a plan", not plans, key=f"make {len(plans)}", icon=":material/add:"):
        if made := plan_form(sets, None):
            go("device", plan=made.id)
if not plans:
    st.stop()
status = status_of(workspace(), choices.choose_plan(plans))
link("device", "See how this device is doing", plan=status.plan.id)
if may(Right.MANAGE_PLANS):
    terms_forms(status, sets)
for plan in reversed(status.versions):
    st.subheader(f"Version {plan.version}", anchor=False)
    Painter(plan.id).block(terms_table(plan))
