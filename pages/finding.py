import streamlit as st

from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.surveillance.audits import audits_under
from shiftwatch.core.surveillance.finding import Finding
from shiftwatch.core.surveillance.findings import edit_finding, find_finding
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.core.surveillance.status_report import finding_state, finding_table
from shiftwatch.pages.parts.attachments import attachments
from shiftwatch.pages.parts.audit_rounds import audit_rows
from shiftwatch.pages.parts.blocks import Painter, badge
from shiftwatch.pages.parts.finding_form import acceptance, finding_form, is_being_edited
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import may, workspace
from shiftwatch.pages.parts.text import plain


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
link("device", status.plan.name, plan=finding.plan)
with st.container():
    state(finding, status)
if editing := may(Right.DECIDE) and (not finding.closed or is_being_edited(finding)):
    finding_form(finding)
    if finding.can_be_accepted and finding.run not in status.withdrawn:
        acceptance(finding)
if finding.closed or finding.late_texts or not editing:
    Painter("finding").block(finding_table(finding, status.today))
if finding.closed and may(Right.DECIDE):
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Reopen"):
            edit_finding(workspace(), finding, {}, close=False)
            st.rerun()
        link("reports", "Issue the periodic report", plan=finding.plan)
attachments(finding)
if status.batches and ((audits := audits_under(workspace(), finding.plan, finding.id)) or editing):
    st.subheader("Does it matter?", anchor=False)
    audit_rows(audits)
    link("audit", "Audit the cases that it is about", finding=finding.id)
if finding.run:
    st.subheader("What raised it", anchor=False)
    show_run(load_run(workspace(), finding.run))
