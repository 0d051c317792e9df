"""A recorded run on the screen, with its downloads."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from shiftwatch.core.cases.thumbnails import DEFAULT_OPACITY
from shiftwatch.core.checks.attention.check import ATTENTION
from shiftwatch.core.checks.audit.check import AUDIT
from shiftwatch.core.checks.robustness.check import ROBUSTNESS
from shiftwatch.core.checks.triage.check import TRIAGE
from shiftwatch.core.history.exports import cases_csv, run_cases, run_csv, run_pdf
from shiftwatch.core.history.kinds import KINDS, document_of
from shiftwatch.core.history.pictures import pictures_of
from shiftwatch.core.history.search import is_outdated
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.run import Run
from shiftwatch.core.store.stored_set import withdrawn_imports
from shiftwatch.core.verdicts import with_level

from .blocks import Painter, badge
from .cells import cell_picker, note_click
from .downloads import csv_button, pdf_button
from .paging import page_of
from .queue import review_queue
from .screens import link
from .session import may, stored_sets, workspace
from .text import plain


def show_run(run: Run, *, inset: Callable[[], None] | None = None) -> None:
    """`inset` draws the screen's own controls after the first section."""
    document = document_of(run)
    verdict, first, *rest = document.sections
    st.caption(plain(f"{run.title}. Recorded {moment(run.created)} as run {run.id}. {run.scope}"))
    if run.kind == AUDIT.name and AUDIT.result_of(run).audit in withdrawn_imports(stored_sets().all()):
        st.info(
            "The labels of this audit were withdrawn, so this result no longer counts.",
            icon=":material/info:",
        )
    if run.plan is None and run.kind != AUDIT.name and is_outdated(workspace(), run):
        st.info(
            "The labels or the table of a set have changed since this run, so a new one may differ.",
            icon=":material/history:",
        )
    Painter(f"verdict {run.id}").sections([verdict])
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        with_images = (
            document.has_pictures
            and may(Right.EXPORT)
            and st.checkbox(
                "Put images and file names in the PDF",
                key=f"with images {run.id}",
                help="They may identify patients. Without them, the PDF holds only counts and charts.",
            )
        )
        with buttons:
            if KINDS[run.kind].has_table(run):
                csv_button("Download CSV", partial(run_csv, workspace(), run), f"shiftwatch-{run.id}.csv")
            pdf_button(
                "Download PDF",
                partial(run_pdf, workspace(), run, with_images=with_images),
                f"shiftwatch-{run.id}.pdf",
            )
        opacity = (
            st.slider("Opacity", 0.0, 1.0, DEFAULT_OPACITY, 0.1, width=240)
            if run.kind == ATTENTION.name
            else 0
        )
    has_cells = run.kind == ROBUSTNESS.name and (study := ROBUSTNESS.result_of(run)).panels
    if has_cells:
        cell_picker(run, study)
    painter = Painter(
        run.id, pictures_of(workspace(), run, opacity), on_cell=note_click if has_cells else None
    )
    painter.sections([first])
    if run.kind == TRIAGE.name:
        review_queue(run)
    if listed := KINDS[run.kind].cases:
        _case_list(run, listed.title)
    if inset:
        inset()
    painter.sections(rest)


def _case_list(run: Run, title: str) -> None:
    expander = st.expander(title, key=f"cases {run.id}", on_change="rerun", icon=":material/list:")
    with expander:
        if not expander.open:
            return
        if (cases := run_cases(workspace(), run)).empty:
            st.markdown("There are none.")
            return
        st.dataframe(cases.rename(columns=str.capitalize), hide_index=True, alt=title)
        csv_button(
            "Download these cases", partial(cases_csv, workspace(), run), f"shiftwatch-{run.id}-cases.csv"
        )


def run_rows(runs: list[Run], key: str) -> None:
    for run in (runs[position] for position in page_of(len(runs), 15, key)):
        when, what, outcome = st.columns([3, 7, 4], vertical_alignment="center", gap="xsmall")
        when.caption(plain(f"{moment(run.created)}{'' if run.plan else ', exploratory'}"))
        with what:
            link("run", run.title, id=run.id)
        outcome.markdown(badge(run.level, with_level(run.level, run.headline)))
