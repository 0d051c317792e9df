"""Start background work from a screen, and follow it."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from shiftwatch.core.store import jobs
from shiftwatch.core.wording import time_left

from .session import workspace
from .text import plain


def start(
    title: str, screen: str, work: Callable[[], Any], request: object = None, *, rerun: bool = True
) -> None:
    _unfinished().pop(screen, None)
    jobs.start(workspace(), title, screen, work, request=request, waiter=_this_tab())
    if rerun:
        st.rerun()


def _unfinished() -> dict[str, jobs.Job]:
    """By screen, the job that failed or was cancelled. It is shown until it is dismissed or tried again."""
    return st.session_state.setdefault("unfinished jobs", {})


def has_failed(screen: str) -> bool:
    return screen in _unfinished()


def _this_tab() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def _is_awaited_here(job: jobs.Job) -> bool:
    """A job whose tab was closed or reloaded passes to its owner's next tab that opens its screen."""
    if (
        job.waiters
        and workspace().actor.is_called(job.owner)
        and not any(map(get_instance().is_active_session, list(job.waiters)))
    ):
        job.waiters = {_this_tab()}
    return _this_tab() in job.waiters


def is_running(screen: str) -> bool:
    return not all(job.finished for job in jobs.jobs_of(screen))


def is_awaited(screen: str) -> bool:
    return any(map(_is_awaited_here, jobs.jobs_of(screen)))


def follow(screen: str) -> Any:
    """Show the screen's jobs. Returns, once, the outcome of one that this tab waited for."""
    outcome, running = None, []
    for job in jobs.jobs_of(screen):
        if not job.finished:
            running.append(job)
        elif _is_awaited_here(job):
            job.waiters.discard(_this_tab())
            if job.failure or job.cancelled:
                _unfinished()[screen] = job
            else:
                outcome = job.outcome
    if ended := _unfinished().get(screen):
        with st.container(horizontal=True, vertical_alignment="center"):
            if ended.failure:
                text = f"**{plain(ended.title)} did not finish.** {plain(ended.failure)}"
                st.error(text, icon=":material/error:")
            else:
                st.info(f"{plain(ended.title)} was cancelled.", icon=":material/cancel:")
            if st.button("Dismiss", key=f"dismiss {ended.id}"):
                del _unfinished()[screen]
                st.rerun()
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
            left = f", {time_left(seconds)}" if (seconds := job.seconds_left) else ""
            is_own = workspace().actor.is_called(job.owner)
            whose = (
                ""
                if _is_awaited_here(job)
                else " (started in another tab)"
                if is_own
                else plain(f" (started by {job.owner})")
            )
            st.progress(job.fraction, f"**{plain(job.title)}**{whose}: {plain(stage)}{left}")
            if is_own and st.button("Cancel", key=f"cancel {job.id}", disabled=job.cancelled):
                jobs.cancel(workspace(), job)
