from typing import Any

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.surveillance.audits import audits_under
from shiftwatch.core.surveillance.finding import FINDING_FIELDS, Finding
from shiftwatch.core.surveillance.findings import ConflictError, accept_change, edit_finding, find_finding
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.surveillance.status_report import finding_state, finding_table
from shiftwatch.pages.parts.audit_rounds import audit_rows
from shiftwatch.pages.parts.blocks import Painter, badge
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import workspace
from shiftwatch.pages.parts.text import plain


def form(current: Finding) -> None:
    # The form keeps the finding as it was first drawn, so that a save knows which fields were changed here.
    slot = f"editing {current.id}"
    turn = st.session_state.setdefault("finding turn", 0)
    if f"{slot} {turn} owner" not in st.session_state:
        st.session_state[slot] = st.session_state[f"{slot} drawn"] = current
    drawn: Finding = st.session_state[f"{slot} drawn"]
    values: dict[str, Any] = {}
    with st.form(f"{slot} {turn}", enter_to_submit=False):
        left, right = st.columns(2)
        values["owner"] = left.text_input("Owner", drawn.owner, key=f"{slot} {turn} owner")
        values["due"] = right.date_input(
            "Due date (optional)", drawn.due, format="YYYY-MM-DD", key=f"{slot} {turn} due"
        )
        for place, name in zip(st.columns(3), ("root_cause", "benefit_risk", "action"), strict=True):
            values[name] = place.text_area(
                FINDING_FIELDS[name], getattr(drawn, name), key=f"{slot} {turn} {name}"
            )
        with st.container(horizontal=True):
            save, close = (
                st.form_submit_button("Save", type="primary"),
                st.form_submit_button("Save and close the finding"),
            )
    if st.session_state.pop("finding saved", False):
        st.success("Saved.", icon=":material/check_circle:")
    if save or close:
        edits = {name: value for name, value in values.items() if value != getattr(drawn, name)}
        try:
            edit_finding(workspace(), st.session_state[slot], edits, close=True if close else None)
        except InputError as error:
            # Now that the other's text was shown, a second save may replace it.
            if isinstance(error, ConflictError):
                st.session_state[slot] = current
            st.error(plain(error), icon=":material/error:")
            return
        st.session_state["finding turn"] += 1
        st.session_state["finding saved"] = not close
        st.rerun()


def acceptance(current: Finding) -> None:
    with st.expander("Accept this change", icon=":material/check:"), st.form("accept", border=False):
        st.markdown(
            "The batches that show it become what is normal, and the plan watches for the next change."
        )
        reason = st.text_area("Why does it do no harm?")
        if st.form_submit_button("Accept the change"):
            try:
                accept_change(workspace(), current, reason)
                st.rerun()
            except InputError as error:
                st.error(plain(error), icon=":material/error:")


finding = find_finding(workspace(), st.query_params.get("id", ""))
status = status_of(workspace(), finding.plan)
st.subheader(plain(finding.title), anchor=False)
link("plans", status.plan.name, plan=finding.plan)
if finding.closed:
    st.success("This finding is closed.", icon=":material/check_circle:")
    Painter("finding").block(finding_table(finding, status.today))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Reopen"):
            edit_finding(workspace(), finding, {}, close=False)
            st.rerun()
        link("plans", "Issue the periodic report", plan=finding.plan, view="Periodic report")
else:
    said = plain(f"{finding_state(finding, status.today)}. {finding.description}")
    st.markdown(f"{badge(finding.level, finding.level.word)} {said}")
    if taken_back := status.withdrawn.get(finding.run):
        st.info(plain(f"The batch that raised it was withdrawn: {taken_back.reason}"), icon=":material/info:")
    form(finding)
    if finding.can_be_accepted and not taken_back:
        acceptance(finding)
if status.batches and ((audits := audits_under(workspace(), finding.plan, finding.id)) or not finding.closed):
    st.subheader("Does it matter?", anchor=False)
    audit_rows(audits)
    link("audit", "Audit the cases that it is about", finding=finding.id)
if finding.run:
    st.subheader("What raised it", anchor=False)
    show_run(load_run(workspace(), finding.run))
