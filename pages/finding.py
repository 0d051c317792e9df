from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.surveillance.audits import audits_under
from shiftwatch.core.surveillance.finding import FINDING_FIELDS, Finding
from shiftwatch.core.surveillance.findings import (
    ConflictError,
    SavedInPartError,
    accept_change,
    edit_finding,
    find_finding,
)
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.core.surveillance.status_report import finding_state, finding_table
from shiftwatch.pages.parts.attachments import attachments
from shiftwatch.pages.parts.audit_rounds import audit_rows
from shiftwatch.pages.parts.blocks import Painter, badge
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import may, workspace
from shiftwatch.pages.parts.text import plain


def form_key(finding: Finding) -> str:
    return f"editing {finding.id} {st.session_state.setdefault('finding turn', 0)}"


def is_being_edited(finding: Finding) -> bool:
    """The form may hold text that the server has not seen, so it stays even if another person closes the finding."""
    return f"{form_key(finding)} owner" in st.session_state


def saving(save: Callable[[], object], current: Finding) -> None:
    try:
        save()
        said = ("success", "Saved.")
    except SavedInPartError as error:
        said = ("warning", str(error))
    except InputError as error:
        # Now that the other's text was shown, a second save may replace it.
        if isinstance(error, ConflictError):
            st.session_state[f"seen {current.id}"] = current
        st.error(plain(error), icon=":material/error:")
        return
    st.session_state["finding turn"] += 1
    st.session_state["finding saved"] = said
    st.rerun()


def form(current: Finding) -> None:
    # The form keeps the finding as it was first drawn, so that a save knows which fields were changed here.
    key = form_key(current)
    if not is_being_edited(current):
        st.session_state[f"seen {current.id}"] = st.session_state[f"drawn {current.id}"] = current
    drawn: Finding = st.session_state[f"drawn {current.id}"]
    values: dict[str, Any] = {}
    with st.form(key, enter_to_submit=False):
        left, right = st.columns(2)
        values["owner"] = left.text_input("Owner", drawn.owner, key=f"{key} owner")
        values["due"] = right.date_input(
            "Due date (optional)", drawn.due, format="YYYY-MM-DD", key=f"{key} due"
        )
        for place, name in zip(st.columns(3), ("root_cause", "benefit_risk", "action"), strict=True):
            values[name] = place.text_area(FINDING_FIELDS[name], getattr(drawn, name), key=f"{key} {name}")
        with st.container(horizontal=True):
            save, close = (
                st.form_submit_button("Save", type="primary"),
                st.form_submit_button("Save and close the finding"),
            )
    if save or close:
        edits = {name: value for name, value in values.items() if value != getattr(drawn, name)}
        seen = st.session_state[f"seen {current.id}"]
        saving(partial(edit_finding, workspace(), seen, edits, close=True if close else None), current)


def acceptance(current: Finding) -> None:
    with st.expander("Accept this change", icon=":material/check:"), st.form("accept", border=False):
        st.markdown(
            "The batches that show it become what is normal, and the plan watches for the next change."
        )
        reason = st.text_area("Why does it do no harm?")
        if st.form_submit_button("Accept the change"):
            saving(
                partial(accept_change, workspace(), st.session_state[f"seen {current.id}"], reason), current
            )


def state(finding: Finding, status: PlanStatus) -> None:
    kind, said = st.session_state.pop("finding saved", ("", ""))
    if kind == "warning":
        st.warning(plain(said), icon=":material/warning:")
    elif finding.closed and is_being_edited(finding):
        text = f"{finding.closed_by} has closed this finding meanwhile. Save adds what you have written to its record."
        st.warning(plain(text), icon=":material/warning:")
    elif finding.closed or said:
        st.success("This finding is closed." if finding.closed else said, icon=":material/check_circle:")
    if not finding.closed:
        described = plain(f"{finding_state(finding, status.today)}. {finding.description}")
        st.markdown(f"{badge(finding.level, finding.level.word)} {described}")
        if taken_back := status.withdrawn.get(finding.run):
            st.info(
                plain(f"The batch that raised it was withdrawn: {taken_back.reason}"), icon=":material/info:"
            )


finding = find_finding(workspace(), st.query_params.get("id", ""))
status = status_of(workspace(), finding.plan)
st.subheader(plain(finding.title), anchor=False)
link("plans", status.plan.name, plan=finding.plan)
with st.container():
    state(finding, status)
if editing := may(Right.DECIDE) and (not finding.closed or is_being_edited(finding)):
    form(finding)
    if finding.can_be_accepted and finding.run not in status.withdrawn:
        acceptance(finding)
if finding.closed or finding.late_texts or not editing:
    Painter("finding").block(finding_table(finding, status.today))
if finding.closed and may(Right.DECIDE):
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Reopen"):
            edit_finding(workspace(), finding, {}, close=False)
            st.rerun()
        link("plans", "Issue the periodic report", plan=finding.plan, view="Periodic report")
attachments(finding)
if status.batches and ((audits := audits_under(workspace(), finding.plan, finding.id)) or editing):
    st.subheader("Does it matter?", anchor=False)
    audit_rows(audits)
    link("audit", "Audit the cases that it is about", finding=finding.id)
if finding.run:
    st.subheader("What raised it", anchor=False)
    show_run(load_run(workspace(), finding.run))
