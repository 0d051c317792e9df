"""An audit that has been drawn: its graders, their worklists, and the end of a round."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from shiftwatch.core.access.people import known_people
from shiftwatch.core.checks.audit.frame import FEWEST_CASES, MOST_CASES
from shiftwatch.core.checks.audit.grading import Grading
from shiftwatch.core.checks.audit.stored import SEATS, TIE_BREAK, Audits, StoredAudit
from shiftwatch.core.checks.audit.worklist import take_back, worklist
from shiftwatch.core.errors import InputError
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.roles import roles_in
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.store.stored_set import withdrawn_imports
from shiftwatch.core.surveillance.audits import finish_audit
from shiftwatch.core.verdicts import with_level

from . import jobs
from .blocks import badge
from .downloads import csv_button
from .labels import table_of
from .screens import go, link
from .session import may, stored_sets, workspace
from .text import plain

FINISHING = "finishing an audit"


def audit_rows(audits: Sequence[StoredAudit]) -> None:
    runs = {run.id: run for run in list_runs(workspace())} if audits else {}
    withdrawn = withdrawn_imports(stored_sets().all())
    for audit in reversed(audits):
        when, what, outcome = st.columns([3, 6, 5], vertical_alignment="center", gap="xsmall")
        when.caption(plain(moment(audit.created)))
        with what:
            link("audit", f"Audit of {audit.name}", id=audit.id)
        run = runs.get(audit.rounds[-1].run)
        if audit.id in withdrawn:
            outcome.markdown(badge(None, "Its labels were withdrawn"))
        elif run:
            outcome.markdown(badge(run.level, with_level(run.level, run.headline)))
        else:
            outcome.markdown(badge(None, f"Round {len(audit.rounds)} is being graded"))


def graders(grading: Grading) -> None:
    audit, sheets = grading.audit, grading.sheets()
    for seat, sheet in sheets.items():
        total, waiting = len(grading.places(seat, sheets)), len(grading.waiting(seat, sheets))
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
                title = SEATS[seat] if audit.graders > 1 else "Grader"
                done = (
                    f"{total - waiting:,} of {total:,} graded"
                    if total
                    else "The graders have not differed so far"
                )
                st.progress(
                    1 - waiting / total if total else 0,
                    plain(f"{title}: {sheet.grader or 'not named yet'}. {done}"),
                )
                if not may(Right.RUN_CHECKS):
                    continue
                actor = workspace().actor
                if actor.is_person:
                    _assignment(grading, seat)
                if audit.has_images and st.button(
                    "Grade on this screen",
                    key=f"grade {seat}",
                    type="primary" if waiting else "secondary",
                    disabled=not total
                    or (actor.is_person and bool(sheet.grader) and not actor.is_called(sheet.grader)),
                ):
                    go("grading", id=audit.id, grader=seat)
            if total or seat != TIE_BREAK:
                with st.expander("Or grade in the PACS") if audit.has_images else st.container():
                    in_the_pacs(grading, seat, sheet.grader)


def _assignment(grading: Grading, seat: str) -> None:
    roles = roles_in(workspace().home)
    graders = [name for name in known_people(workspace()) if Right.GRADE in roles.of(name).rights]
    sheet = grading.sheets()[seat]
    with st.popover("Assign", key=f"assign {seat} {sheet.grader}"):
        if sheet.answers:
            text = "has begun, so it stays theirs. If they cannot go on, finish the round early and draw a further one."
            st.markdown(plain(f"{sheet.grader} {text}"))
            return
        name = st.selectbox(
            "To whom?", graders, None, key=f"assignee {seat}", help="It appears under their worklists."
        )
        if st.button("Assign the worklist", key=f"assigning {seat}", disabled=not name):
            try:
                grading.take_seat(seat, name or "")
            except InputError as error:
                st.error(plain(error), icon=":material/error:")
                return
            st.rerun()


def in_the_pacs(grading: Grading, seat: str, grader: str, *, fixed: bool = False) -> None:
    """With `fixed`, the grades go under that grader's name."""
    audit = grading.audit
    key = f"{audit.id} {len(audit.rounds)} {seat}"
    turn = st.session_state.setdefault(f"worklists {key}", 0)
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("The worklist names the cases that are still to grade. Fill in its column **Grade**.")
        file = f"worklist-{audit.id}-round-{len(audit.rounds)}-{seat}.csv"
        csv_button("Download the worklist", partial(worklist, grading, seat), file, own=fixed)
        name = grader if fixed else st.text_input("Who graded them?", grader, key=f"grader {key} {grader}")
    with right:
        upload = st.file_uploader("The worklist with its grades, CSV or Excel", key=f"worklist {key} {turn}")
        if st.button("Take the grades", key=f"take {key}", disabled=not upload):
            try:
                st.session_state[f"taken {key}"] = str(take_back(grading, seat, name, table_of([upload])))
                st.session_state[f"worklists {key}"] += 1
                st.rerun()
            except InputError as error:
                st.error(plain(error), icon=":material/error:")
    if taken := st.session_state.pop(f"taken {key}", ""):
        st.success(plain(taken), icon=":material/check_circle:")


def finishing(audits: Audits, audit: StoredAudit) -> None:
    def finish() -> None:
        jobs.start(
            "Finishing the audit's round",
            FINISHING,
            partial(finish_audit, workspace(), audit, anyway=True),
            audit.id,
        )

    left = Grading(audits, audit).still_open() if audit.is_open else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        if left:
            with st.popover("Finish the round early"):
                st.markdown(
                    plain(
                        f"{left} A case without a grade then counts as not graded, and many rule out green."
                    )
                )
                if st.button("Finish it anyway"):
                    finish()
        elif st.button("Finish the round, and see the result", type="primary"):
            finish()
        if audit.rounds[0].sheets is None:
            with st.popover("Discard the audit"):
                st.markdown("Its grades are deleted. The audit trail keeps that it was drawn.")
                if st.button("Discard it"):
                    audits.discard(audit)
                    go("audit")
    st.caption(
        "Finishing seals the grades and adds them to the cases as labels. Until then, no result is shown."
    )


def further_round(audits: Audits, audit: StoredAudit) -> None:
    most = min(audit.cases - len(audit.rows), MOST_CASES)
    with st.expander("Draw a further round", icon=":material/add:"):
        st.markdown(
            "It takes other cases, and the next result rests on all rounds. There can be three in all."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            size = st.number_input(
                "More cases", min(FEWEST_CASES, most), most, min(len(audit.rows), most), 10, width=200
            )
            if st.button("Draw them"):
                audits.add_round(audit, size)
                st.rerun()
