import streamlit as st

from shiftwatch.core.checks.audit.grading import Grading
from shiftwatch.core.checks.audit.stored import Audits, StoredAudit
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.store.stored_set import withdrawn_imports
from shiftwatch.core.surveillance.findings import find_finding
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.wording import count
from shiftwatch.pages.parts import audit_form, audit_rounds, jobs, needs
from shiftwatch.pages.parts.audit_rounds import FINISHING
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import may, stored_sets, workspace
from shiftwatch.pages.parts.text import plain


def show_audit(audit: StoredAudit) -> None:
    st.subheader(plain(audit.name), anchor=False)
    with st.container(horizontal=True):
        link("audit", "All audits")
        if audit.request.plan:
            link("device", "Its device", plan=audit.request.plan)
        if audit.finding:
            link("finding", "Its finding", id=audit.finding)
    if jobs.follow(FINISHING):
        st.rerun()
    if jobs.is_awaited(FINISHING):
        return
    if audit.id in withdrawn_imports(stored_sets().all()):
        st.info("Its labels were withdrawn, so its result no longer counts.", icon=":material/info:")
    elif run := audit.rounds[-1].run:
        show_run(load_run(workspace(), run), inset=lambda: further(audit))
    else:
        drawn = count(len(audit.rounds[-1].rows), "case")
        st.markdown(
            plain(
                f"Round {len(audit.rounds)} has {drawn} of {audit.cases:,}. The question: {audit.question.text}"
            )
        )
        if audit.is_open:
            audit_rounds.graders(Grading(audits, audit))
        if may(Right.RUN_CHECKS):
            audit_rounds.finishing(audits, audit)
    for number, each in enumerate(audit.rounds, 1):
        if each.run and each is not audit.rounds[-1]:
            link("run", f"The result after round {number}", id=each.run)


def further(audit: StoredAudit) -> None:
    if audit.may_go_on and may(Right.RUN_CHECKS):
        audit_rounds.further_round(audits, audit)


def new_audit() -> None:
    st.markdown("An audit picks the few cases whose true labels best show whether the device still works.")
    if not may(Right.RUN_CHECKS):
        audit_rounds.audit_rows(audits.all())
    elif finding := st.query_params.get("finding"):
        audit_form.draw_form(audit_form.of_a_finding(find_finding(workspace(), finding)))
    elif plan := st.query_params.get("plan"):
        if preparation := audit_form.of_a_plan(status_of(workspace(), plan)):
            audit_form.draw_form(preparation)
    else:
        for damaged in audits.damaged():
            st.warning(plain(audits.refusal(damaged)), icon=":material/warning:")
        if earlier := audits.all():
            audit_rounds.audit_rows(earlier)
            st.subheader("Audit a set", anchor=False)
        if preparation := audit_form.of_a_set(
            needs.needs_sets(1, "An audit needs a set with the device's results.")
        ):
            audit_form.draw_form(preparation, at_once=False)


audits = Audits(workspace())
if wanted := st.query_params.get("id"):
    show_audit(audits.find(wanted))
else:
    new_audit()
