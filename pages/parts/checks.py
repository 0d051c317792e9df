"""The Run button of a screen, and the result that belongs to its choices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.runs import Run
from core.workflows.history import latest_run
from core.workflows.sets import StoredSet

from . import jobs
from .choices import are_unchanged
from .screens import SCREENS


@dataclass(frozen=True)
class Check:
    screen: str
    kind: str
    job_title: str
    work: Callable[[], Run]
    sets: Sequence[StoredSet | None]
    """In the order of the run's own."""
    settings: object
    """All other choices that the result depends on."""
    study: str = ""
    """How the run's title starts, where a screen has several studies."""


def offer(check: Check, button: DeltaGenerator, *, ready: bool = True) -> Run | None:
    """This tab's last run on the chosen sets, or else anyone's; never one on other sets. None while it runs."""
    set_ids = [stored.id for stored in check.sets if stored]
    ready = ready and are_unchanged(*check.sets)
    if button.button(
        "Run", type="primary", icon=":material/play_arrow:", width="stretch", disabled=not ready
    ):
        jobs.start(
            check.job_title, check.screen, lambda: (check.work(), check.settings), (set_ids, check.settings)
        )
    awaited, own = jobs.is_awaited(check.screen), st.session_state.setdefault("settings of own runs", {})
    if finished := jobs.follow(check.screen):
        own[finished[0].id] = finished[1]
    elif awaited and not jobs.has_failed(check.screen):
        return None
    if not ready:
        return None
    if not (run := latest_run(check.kind, set_ids, check.study, preferred=own)):
        st.markdown(f"Press **Run** to learn {SCREENS[check.screen].purpose}.")
    elif jobs.has_failed(check.screen) or run.id not in own:
        st.markdown("**An earlier result for these sets.** Press Run for one with the choices above.")
    elif own[run.id] != check.settings:
        st.markdown("**The choices have changed since this result.** Press Run to update it.")
    return run
