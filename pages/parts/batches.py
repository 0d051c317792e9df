"""Add batches to a plan, see what became of every case, and take a batch back."""

from dataclasses import replace
from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.render.blocks import Table
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.batches import add_batches, preview, withdraw
from shiftwatch.core.surveillance.look import Occasion
from shiftwatch.core.surveillance.receiving import Offer
from shiftwatch.core.surveillance.status import PlanStatus
from shiftwatch.core.surveillance.status_report import ledger_table
from shiftwatch.core.verdicts import with_level
from shiftwatch.core.wording import capitalised, count

from . import choices, jobs, needs
from .blocks import Painter, badge
from .paging import page_of
from .screens import link
from .session import may, stored_sets, workspace
from .text import plain

SCREEN = "device"
_MONTHS_OFFERED = 120


def adding(status: PlanStatus, sets: list[StoredSet]) -> None:
    if not (sets := [each for each in sets if each.id != status.plan.terms.reference]):
        _upload_link("Upload a batch first")
        return
    left, middle, right = st.columns([4, 3, 2], vertical_alignment="bottom")
    with left:
        stored = choices.choose_set("deployment", sets, "Set from the field", quietly=True)
    if not needs.are_ready(stored):
        return
    dates = stored_sets().open(stored).table.get("date", pd.Series([pd.NaT]))
    by_month = middle.toggle(
        "A batch for each month",
        bool(dates.notna().any()),
        disabled=bool(dates.isna().all()),
        key=f"by month {stored.id}",
    )
    period = (
        _month_choice(stored, status.today)
        if dates.isna().all() or (by_month and dates.isna().any())
        else None
    )
    if right.button(
        "Add to the plan", type="primary", width="stretch", disabled=bool(dates.isna().all()) and not period
    ):
        _confirm(status, stored, Offer(by_month, period))
    _upload_link("Upload a batch")


def _upload_link(label: str) -> None:
    if may(Right.MANAGE_DATA):
        link("data", label)
    else:
        st.caption("An administrator uploads new sets.")


def _month_choice(stored: StoredSet, today: date) -> date | None:
    months = [
        each.start_time.date() for each in pd.period_range(end=today, periods=_MONTHS_OFFERED, freq="M")
    ][::-1]
    return st.selectbox(
        "Month of the cases without a date",
        months,
        None,
        lambda month: f"{month:%B %Y}",
        placeholder="Choose their month",
        key=f"period {stored.id}",
        width=320,
    )


@st.dialog("Count these cases?", width="medium")
def _confirm(status: PlanStatus, stored: StoredSet, offer: Offer) -> None:
    st.markdown(plain(f"From the set '{stored.name}', for the plan '{status.plan.name}'."))
    if any(each.withdrawn for each in status.accounts) and st.checkbox(
        "Count any cases that were withdrawn again"
    ):
        offer = replace(offer, again=True)
    try:
        batches, messages = preview(workspace(), status.plan, stored, offer)
    except InputError as error:
        st.error(plain(error), icon=":material/error:")
        return
    rows = [
        [each.name, " to ".join(map(str, dict.fromkeys(each.days or ["No dates"]))), each.describe()]
        for each in batches
    ]
    if rows:
        Painter("preview").block(Table(["Batch", "Dated", "To be counted"], rows))
    if messages:
        st.markdown("\n".join(f"- {plain(message)}" for message in messages))
    if st.button(f"Count {count(len(rows), 'batch')}" if rows else "Hand it in", type="primary"):
        work = partial(add_batches, workspace(), status.plan, stored, **vars(offer))
        jobs.start(f"Counting {stored.name}", SCREEN, work, (status.plan.id, stored.id, offer))


def withdrawal(subject: str, what: str) -> None:
    if not may(Right.MANAGE_PLANS):
        return
    with st.popover("Withdraw", key=f"withdraw {subject}", width="stretch"):
        reason = st.text_input("Reason", key=f"reason {subject}", help="The audit trail records it.")
        if st.button(f"Withdraw this {what}", key=f"sure {subject}"):
            try:
                withdraw(workspace(), subject, reason)
            except InputError as error:
                st.error(plain(error), icon=":material/error:")
                return
            st.rerun()


def looks(status: PlanStatus) -> None:
    newest = status.looks[::-1]
    for run, look in (newest[position] for position in page_of(len(newest), 15, f"looks {status.plan.id}")):
        what, source, outcome, action = st.columns([5, 3, 5, 2], vertical_alignment="center", gap="xsmall")
        with what:
            link(
                "run",
                capitalised(run.title.removeprefix(f"{status.versions[look.plan_version - 1].name}, ")),
                id=run.id,
            )
        is_batch = look.occasion is Occasion.BATCH
        source.caption(
            plain(f"From {look.source or run.sets[-1].name}" if is_batch else f"On {run.created.date()}")
        )
        if taken_back := status.withdrawn.get(run.id):
            outcome.caption(plain(f"Withdrawn by {taken_back.who}: {taken_back.reason}"))
            continue
        outcome.markdown(badge(run.level, with_level(run.level, run.headline)))
        if is_batch:
            with action:
                withdrawal(run.id, "batch")


def ledger(status: PlanStatus) -> None:
    if status.accounts:
        st.subheader("What was received", anchor=False)
        Painter("ledger").block(ledger_table(status.accounts))
