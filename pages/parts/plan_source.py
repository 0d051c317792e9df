"""A plan's source: which studies it fetches from the PACS, and how their reports are read."""

from dataclasses import replace
from functools import partial

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.render.blocks import Table
from shiftwatch.core.store.actor import Right
from shiftwatch.core.surveillance.pulling import pull_for_plan
from shiftwatch.core.surveillance.source import MOST_DAYS_TO_WAIT
from shiftwatch.core.surveillance.sources import items_at_hand, save_items, save_source
from shiftwatch.core.surveillance.status import PlanStatus

from . import jobs, pacs
from .batches import SCREEN
from .blocks import Painter
from .report_items import items_form
from .session import may, stored_sets, workspace
from .text import plain

_MONTHS_SHOWN = 24


def source_view(status: PlanStatus) -> None:
    query, items = status.source.query, items_at_hand(stored_sets(), status)
    if query:
        st.markdown(plain(f"{query}."))
    if may(Right.MANAGE_PLANS) and not status.is_retired and pacs.is_ready():
        again = any(each.withdrawn for each in status.accounts) and st.checkbox(
            "Count any cases that were withdrawn again"
        )
        if query and st.button("Fetch and count now", type="primary", icon=":material/download:"):
            _fetch(status, again)
        with (
            st.expander("Change which studies are fetched", icon=":material/edit:")
            if query
            else st.container()
        ):
            _query_form(status)
    if items and may(Right.MANAGE_PLANS):
        st.subheader("Results from the reports", anchor=False)
        items_form(items, status.report_items, status.plan.id, partial(save_items, workspace(), status))
    if status.fetches:
        st.subheader("What was fetched", anchor=False)
        Painter("fetches").block(_months(status))


def _fetch(status: PlanStatus, again: bool) -> None:
    jobs.start(
        "Fetching from the PACS",
        SCREEN,
        partial(pull_for_plan, workspace(), status.plan, again=again),
        status.plan.id,
    )


def _query_form(status: PlanStatus) -> None:
    source = status.source
    with st.form(f"source {status.plan.id} {source.query}", border=False):
        query = pacs.query_fields(source.query)
        wait = st.number_input(
            "Days to wait for reports after a month's end",
            0,
            MOST_DAYS_TO_WAIT,
            source.days_to_wait,
            width=340,
        )
        if st.form_submit_button("Save the source", type="secondary" if source.query else "primary"):
            try:
                if not query:
                    raise InputError("Give the first study date.")
                save_source(workspace(), status, replace(source, query=query, days_to_wait=wait))
            except InputError as error:
                st.error(plain(error), icon=":material/error:")
                return
            st.rerun()


def _months(status: PlanStatus) -> Table:
    rows = [
        [
            month,
            f"{fetch.studies:,}",
            f"{fetch.failed:,}",
            str(fetch.day),
            status.sets[fetch.set].name if fetch.set in status.sets else "Deleted" if fetch.set else "",
        ]
        for month, fetch in sorted(status.fetches.items(), reverse=True)[:_MONTHS_SHOWN]
    ]
    return Table(["Month", "Studies in the PACS", "Not delivered", "Last change", "Set"], rows)
