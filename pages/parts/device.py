"""The parts of a device's page that show how it is doing, and what people record about it."""

import streamlit as st

from shiftwatch.core.checks.notices import notices
from shiftwatch.core.errors import InputError
from shiftwatch.core.render.blocks import side_by_side
from shiftwatch.core.store.actor import Right
from shiftwatch.core.surveillance import charts
from shiftwatch.core.surveillance.batches import log_incident
from shiftwatch.core.surveillance.incident import KINDS_OF_INCIDENT
from shiftwatch.core.surveillance.look_report import signal_table
from shiftwatch.core.surveillance.status import PlanStatus
from shiftwatch.core.wording import capitalised, spoken

from .batches import withdrawal
from .blocks import Painter
from .session import may, workspace
from .text import plain

_BATCHES_SHOWN = 18


def _sites(status: PlanStatus) -> list[str]:
    return sorted({each.site for own in charts.latest_measures(status).values() for each in own} - {""})


def standing(status: PlanStatus) -> None:
    if not (shown := status.batches[-_BATCHES_SHOWN:]):
        st.markdown("Add the first batch under **Batches**.")
        return
    painter = Painter(f"status {status.plan.id}")
    painter.block(charts.grid(status, shown))
    with st.container(horizontal=True):
        sites, conditions = _sites(status), charts.conditions_charted(status)
        site = (
            st.selectbox("Site", ["", *sites], 0, lambda name: name or charts.ALL_SITES, width=260)
            if sites
            else ""
        )
        condition = (
            st.selectbox("Condition", conditions, 0, lambda name: capitalised(spoken(name)), width=260)
            if conditions
            else ""
        )
    drawn = [
        *charts.control_charts(status, shown, site, condition),
        *([] if site else charts.triage_rates(shown)),
    ]
    for block in side_by_side(drawn):
        painter.block(block)
    if status.signals:
        st.subheader("What the monitors say now", anchor=False)
        painter.block(signal_table(status.signals))
    for block in notices([summary for run, _ in shown for summary in run.sets]):
        painter.block(block)


def _incident_form(status: PlanStatus) -> None:
    with st.form(f"incident {status.plan.id} {len(status.logged)}", enter_to_submit=False):
        first, second, third = st.columns(3)
        day = first.date_input("Day", status.today, max_value=status.today, format="YYYY-MM-DD")
        kind = second.selectbox("Kind", KINDS_OF_INCIDENT, format_func=str.capitalize)
        site = third.selectbox("Site (optional)", _sites(status), None, accept_new_options=True)
        description = st.text_area(
            "What happened?", help="It is recorded for good, as you write it. Name no patient."
        )
        if st.form_submit_button("Log the incident", type="primary"):
            try:
                log_incident(workspace(), status.plan, day, kind, description, site or "")
                st.rerun()
            except InputError as error:
                st.error(plain(error), icon=":material/error:")


def incidents(status: PlanStatus) -> None:
    if may(Right.DECIDE):
        _incident_form(status)
    if status.plan.terms.incident_rate is None:
        st.caption(
            "The plan expects no rate of incidents, so they raise no alarm. A new version of it can give one."
        )
    for each in sorted(status.logged, key=lambda each: each.day, reverse=True):
        when, what, action = st.columns([3, 7, 2], vertical_alignment="center")
        when.caption(plain(", ".join(filter(None, [str(each.day), each.kind, each.site]))))
        what.markdown(plain(each.description))
        with action:
            if each.id in status.withdrawn:
                st.caption(plain(f"Withdrawn: {status.withdrawn[each.id].reason}"))
            else:
                withdrawal(each.id, "incident")
