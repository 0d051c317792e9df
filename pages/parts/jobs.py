"""Start background work from a screen, and follow it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from core.report.common import moment
from core.workflows import jobs

from .text import plain


def start(title: str, screen: str, work: Callable[[], Any], request: object = None) -> None:
    _followed().add(jobs.start(title, screen, work, request=request).id)
    st.rerun()


def _followed() -> set[str]:
    return st.session_state.setdefault("followed jobs", set())


def is_busy(screen: str) -> bool:
    return any(not job.finished for job in jobs.jobs_of(screen))


def follow(screen: str) -> Any:
    """Show the screen's jobs. Returns, once, the outcome of one that has just finished.

    A job whose tab was closed is reported to the next tab that opens the screen.
    """
    outcome, running = None, []
    for job in jobs.jobs_of(screen):
        if not job.finished:
            _followed().add(job.id)
            running.append(job)
        elif job.id in _followed() or not job.acknowledged:
            _followed().discard(job.id)
            job.acknowledged = True
            if job.failure:
                st.error(
                    f"**{plain(job.title)} did not finish.** {plain(job.failure)}", icon=":material/error:"
                )
            elif job.cancelled:
                st.info(f"{plain(job.title)} was cancelled. Nothing was recorded.", icon=":material/cancel:")
            else:
                outcome = job.outcome
    if running:
        _progress(running)
    return outcome


@st.fragment(run_every=0.5)
def _progress(running: list[jobs.Job]) -> None:
    if any(job.finished for job in running):
        st.rerun()
    for job in running:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            stage = "Cancelling" if job.cancelled else job.stage
            st.progress(job.fraction, f"**{plain(job.title)}**: {plain(stage)}")
            if st.button("Cancel", key=f"cancel {job.id}", disabled=job.cancelled):
                job.cancelled = True


def show_interrupted() -> None:
    for note in jobs.interrupted():
        with st.container(horizontal=True, vertical_alignment="center"):
            text = f"Interrupted: {note.title}, started {moment(note.started)}. Nothing was recorded; start it again."
            st.warning(plain(text), icon=":material/power_off:")
            st.button("Dismiss", key=f"dismiss {note.id}", on_click=jobs.dismiss, args=(note,))
