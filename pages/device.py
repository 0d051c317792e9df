from functools import partial

import streamlit as st

from shiftwatch.core.example.study import add_late_labels, awaits_late_labels
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.audits import audits_under
from shiftwatch.core.surveillance.batches import look_again
from shiftwatch.core.surveillance.plan_sets import sets_of_plan
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.core.surveillance.status_report import banner
from shiftwatch.core.wording import count
from shiftwatch.pages.parts import batches, choices, device, jobs, needs
from shiftwatch.pages.parts.audit_rounds import audit_rows
from shiftwatch.pages.parts.batches import SCREEN
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.labels import labels_form
from shiftwatch.pages.parts.paging import show_tabs
from shiftwatch.pages.parts.plan_source import source_view
from shiftwatch.pages.parts.records import finding_rows
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import may, stored_sets, workspace
from shiftwatch.pages.parts.text import plain

_FINDINGS_ON_TOP = 4


def follow_the_work(status: PlanStatus) -> None:
    """New labels, incidents and withdrawals start a look by themselves, once for each state of them."""
    slot = f"arrivals {status.plan.id}"
    if arrivals := jobs.follow(SCREEN):
        st.session_state[slot] = arrivals
        st.rerun()
    if arrivals := st.session_state.get(slot):
        made = [arrivals.fetched, f"Recorded {count(len(arrivals.runs), 'look')}.", *arrivals.messages]
        st.info(plain("\n".join(filter(None, made))), icon=":material/info:")
        if failures := [*arrivals.failures, *arrivals.passing_failures]:
            st.warning(plain("\n".join(failures)), icon=":material/warning:")
    due = [
        (status.plan.id, each.version, status.inputs(each.version))
        for each in status.versions
        if status.unseen(each.version)
    ]
    if (
        may(Right.RUN_CHECKS)
        and due
        and st.session_state.get("look started") != due
        and not jobs.is_running(SCREEN)
    ):
        st.session_state["look started"] = due
        jobs.start("Looking again", SCREEN, partial(look_again, workspace(), [status.plan]), due)


def batches_view(status: PlanStatus, sets: list[StoredSet]) -> None:
    if may(Right.RUN_CHECKS) and not status.is_retired:
        batches.adding(status, sets)
    batches.looks(status)
    batches.ledger(status)


def labels_view(status: PlanStatus) -> None:
    if (
        may(Right.MANAGE_DATA)
        and (example := awaits_late_labels(stored_sets(), sets_of_plan(status)))
        and st.button("Add the example's late labels", icon=":material/science:")
    ):
        add_late_labels(stored_sets(), example)
        st.rerun()
    if status.current_batches and may(Right.RUN_CHECKS):
        link("audit", "Few labels? Draw an audit of the latest batches", plan=status.plan.id)
    audit_rows(audits_under(workspace(), status.plan.id))
    labels_form(sets_of_plan(status), status.plan.id)


plans, sets = needs.needs_a_plan("This screen shows whether a device still works."), stored_sets().all()
chooser, links = st.columns([3, 2], vertical_alignment="bottom")
with chooser:
    status = status_of(workspace(), choices.choose_plan(plans))
with links, st.container(horizontal=True):
    link("reports", "Its reports", plan=status.plan.id)
    link("plans", "Its terms and versions", plan=status.plan.id)
Painter("plan").block(banner(status))
finding_rows(status.open_findings[:_FINDINGS_ON_TOP])
if len(status.open_findings) > _FINDINGS_ON_TOP:
    link("findings", f"All {len(status.open_findings)} open findings", plan=status.plan.id)
follow_the_work(status)
views = {
    "Status": lambda: device.standing(status),
    "Batches": lambda: batches_view(status, sets),
    "Source": lambda: source_view(status),
    "Labels": lambda: labels_view(status),
    "Incidents": lambda: device.incidents(status),
}
show_tabs(views, f"plan view {status.plan.id}", "Status" if status.batches else "Batches")
