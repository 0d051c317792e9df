from typing import Any

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.surveillance.finding import FINDING_FIELDS, Finding
from shiftwatch.core.surveillance.findings import ConflictError, edit_finding, find_finding
from shiftwatch.core.surveillance.status_report import finding_table
from shiftwatch.pages.parts.blocks import Painter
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


finding = find_finding(workspace(), st.query_params.get("id", ""))
st.subheader(plain(finding.title), anchor=False)
if finding.closed:
    st.success("This finding is closed.", icon=":material/check_circle:")
    Painter("finding").block(finding_table(finding))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Reopen"):
            edit_finding(workspace(), finding, {}, close=False)
            st.rerun()
        link("plans", "Issue the periodic report", plan=finding.plan, view="Periodic report")
else:
    st.markdown("Record what people conclude. The alarm's explanation is below.")
    form(finding)
show_run(load_run(workspace(), finding.run))
