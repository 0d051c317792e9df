"""A recorded run on the screen, with its downloads."""

from collections.abc import Callable, Sequence

import streamlit as st

from core.images.display import DEFAULT_OPACITY
from core.report.common import moment
from core.report.kinds import KINDS, document_of
from core.runs import Run
from core.workflows.history import latest_run, pictures_of, run_csv, run_pdf
from core.workflows.sets import StoredSet

from . import jobs
from .blocks import Painter, badge
from .downloads import csv_button, pdf_button
from .paging import page_of
from .queue import review_queue
from .screens import SCREENS, link
from .text import plain


def current_run(screen: str, kind: str, sets: Sequence[StoredSet | None], title: str = "") -> Run | None:
    """This tab's last run on the chosen sets, or else anyone's. Never a result about other sets.

    None while one is under way. `title` tells the studies of one kind apart.
    """
    awaited, set_ids = jobs.is_awaited(screen), [stored.id for stored in sets if stored]
    own: list[str] = st.session_state.setdefault("own runs", [])
    if finished := jobs.follow(screen):
        own.append(finished.id)
    elif awaited and not jobs.has_failed(screen):
        return None
    if not (run := latest_run(kind, set_ids, title, preferred=own)):
        st.markdown(f"Press **Run** to learn {SCREENS[screen].purpose}.")
    elif jobs.has_failed(screen):
        st.markdown("**The result below is from an earlier run.**")
    return run


def show_run(run: Run, *, brief: bool = False, inset: Callable[[], None] | None = None) -> None:
    """`inset` draws the screen's own controls after the first section."""
    document = document_of(run)
    verdict, first, *rest = document.sections
    st.caption(plain(f"{run.title}. Recorded {moment(run.created)} as run {run.id}. {run.standing}"))
    Painter(f"verdict {run.id}").sections([verdict])
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        with_images = document.has_pictures and st.checkbox(
            "Put images and file names in the PDF",
            key=f"with images {run.id}",
            help="They may identify patients. Without them, the PDF holds only counts and charts.",
        )
        with buttons:
            if KINDS[run.kind].rows:
                csv_button("Download CSV", lambda: run_csv(run), f"shiftwatch-{run.id}.csv")
            pdf_button(
                "Download PDF", lambda: run_pdf(run, with_images=with_images), f"shiftwatch-{run.id}.pdf"
            )
        opacity = (
            st.slider("Opacity", 0.0, 1.0, DEFAULT_OPACITY, 0.1, width=240) if run.kind == "attention" else 0
        )
    painter = Painter(run.id, pictures_of(run, opacity))
    painter.sections([first])
    if run.kind == "triage":
        review_queue(run)
    if inset:
        inset()
    painter.sections([] if brief else rest)


def run_rows(runs: list[Run], key: str) -> None:
    for run in (runs[position] for position in page_of(len(runs), 15, key)):
        when, what, outcome = st.columns([3, 6, 5], vertical_alignment="center", gap="xsmall")
        when.caption(plain(f"{moment(run.created)}{'' if run.plan else ', exploratory'}"))
        with what:
            link("run", run.title, id=run.id)
        outcome.markdown(badge(run.status, run.headline))
