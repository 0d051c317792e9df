"""The Run button of a check's screen, and the result that belongs to its choices."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from shiftwatch.core.checks.catalogue import CHECKS
from shiftwatch.core.checks.contract import Check
from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.history.search import is_of_model, is_outdated, runs_on
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.job_notes import dismiss, interrupted
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.store.run import Request, Run
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.wording import listing

from . import jobs
from .needs import are_unchanged
from .screens import go, link
from .session import may, stored_models, stored_sets, workspace
from .text import plain

_AGAIN = "run again"


def offer[Options](
    check: Check[Options, Any],
    sets: Mapping[str, StoredSet | None],
    options: Options,
    button: DeltaGenerator,
    *,
    model: StoredModel | None = None,
    ready: bool = True,
    fits: Callable[[Run], bool] = lambda _: True,
) -> Run | None:
    """This tab's last run on the chosen sets and model, or else anyone's that `fits`. None while it runs."""
    screen, set_ids = check.screen.name, {role: stored.id for role, stored in sets.items() if stored}
    request = Request(check.name, set_ids, options, model.id if model else "")
    ready = ready and are_unchanged(*sets.values())
    if button.button(
        "Run",
        type="primary",
        icon=":material/play_arrow:",
        width="stretch",
        disabled=not (ready and may(Right.RUN_CHECKS)),
    ):
        _start(request, screen)
        st.rerun()
    awaited, own = jobs.is_awaited(screen), st.session_state.setdefault("choices of own runs", {})
    if finished := jobs.follow(screen):
        own[finished[0].id] = finished[1]
    elif awaited and not jobs.has_failed(screen):
        return None
    if not ready:
        return None
    runs = (run for run in runs_on(workspace(), request, preferred=own) if is_of_model(run, model))
    if not (run := next(filter(fits, runs), None)):
        st.markdown(
            f"Press **Run** to learn {check.purpose}."
            if may(Right.RUN_CHECKS)
            else "No reviewer has run this for these sets."
        )
    elif is_outdated(workspace(), run):
        st.markdown(
            "**The labels or the table of a set have changed since the last result.** Press Run for a new one."
        )
        link("run", "Open the earlier result", id=run.id)
        return None
    elif not may(Right.RUN_CHECKS):
        st.markdown("**The latest result for these sets,** with the choices that its reviewer made.")
    elif jobs.has_failed(screen) or run.id not in own:
        st.markdown("**An earlier result for these sets.** Press Run for one with the choices above.")
    elif own[run.id] != _choices(request):
        st.markdown("**The choices have changed since this result.** Press Run to update it.")
    return run


def _choices(request: Request) -> tuple[bytes, StoredModel | None]:
    """All that a result depends on besides its sets. A model's settings can change under its ID."""
    model = stored_models().find(request.model) if request.model else None
    return msgspec.json.encode(request.options), model


def _start(request: Request, screen: str) -> None:
    """The job's outcome is the run and its choices."""
    acting, choices = workspace(), _choices(request)
    names = listing(stored_sets().find(set_id).recorded_name for set_id in request.sets.values())
    title = f"{CHECKS[request.kind].title} on {names}"
    jobs.start(title, screen, lambda: (run_check(acting, request), choices), request, rerun=False)


def show_interrupted() -> None:
    """A check that is run again ends on its run's page: its own screen may have other choices by now."""
    if finished := jobs.follow(_AGAIN):
        go("run", id=finished[0].id)
    home = workspace().home
    for note in interrupted(home) if may(Right.RUN_CHECKS) else ():
        with st.container(horizontal=True, vertical_alignment="center"):
            text = f"Interrupted: {note.title}, started {moment(note.started)}."
            st.warning(
                plain(text if note.request else f"{text} Start it again."), icon=":material/power_off:"
            )
            again = note.request and st.button("Run again", key=f"again {note.id}", type="primary")
            st.button("Dismiss", key=f"dismiss {note.id}", on_click=dismiss, args=(home, note))
        if again and note.request and are_unchanged(*map(stored_sets().find, note.request.sets.values())):
            _start(note.request, _AGAIN)
            dismiss(home, note)
            st.rerun()
