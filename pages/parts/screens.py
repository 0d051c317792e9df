"""The list of screens, and links between them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from shiftwatch.core.checks.catalogue import CHECKS
from shiftwatch.core.checks.contract import Screen
from shiftwatch.core.errors import InputError, explain
from shiftwatch.core.store.actor import Right

from .session import guest, may, workspace
from .text import plain

SCREENS = {
    screen.name: screen
    for screen in (
        Screen("overview", "Overview", "dashboard"),
        Screen("image_sets", "Image sets", "photo_library"),
        *(check.screen for check in CHECKS.values()),
        Screen("model", "Model", "neurology"),
        Screen("plans", "Surveillance", "event_repeat"),
        Screen("history", "History", "history"),
        Screen("worklists", "My worklists", "checklist", right=Right.GRADE),
        Screen("people", "People", "group", right=Right.MANAGE_PEOPLE),
        Screen("run", "Run", "description", listed=False),
        Screen("finding", "Finding", "flag", listed=False),
        Screen("grading", "Grading", "visibility", listed=False, titled=False, right=Right.GRADE),
    )
}


def _file(name: str) -> str:
    return f"pages/{name}.py"


def is_at_hand(name: str) -> bool:
    """Roles and assignments mean something only where people sign in under their own names."""
    needs_a_team = name in ("people", "worklists") and may(Right.READ)
    return may(SCREENS[name].right) and (not needs_a_team or guest().is_person)


def pages_at_hand() -> list[Any]:
    """The first is where a person lands, also from the address of a screen that is not theirs."""
    screens = [screen for screen in SCREENS.values() if is_at_hand(screen.name)]
    return [
        st.Page(
            _file(screen.name),
            title=screen.title,
            icon=f":material/{screen.icon}:",
            default=screen is screens[0],
            visibility="visible" if screen.listed else "hidden",
        )
        for screen in screens
    ]


def link(name: str, label: str = "", **query: str) -> None:
    screen = SCREENS[name]
    whole = plain(label) if len(label) > 60 else None  # A link never wraps.
    icon = f":material/{screen.icon}:"
    st.page_link(_file(name), label=plain(label or screen.title), icon=icon, help=whole, query_params=query)


def go(name: str, **query: str) -> None:
    st.switch_page(_file(name), query_params=query)


def warn_of_a_full_disk() -> None:
    """Ahead of time, since a download that fails can give no reason."""
    if workspace().home.is_nearly_full():
        text = (
            "The disk is nearly full. Runs and PDFs may fail until some space is freed, or a set is deleted."
        )
        st.warning(text, icon=":material/hard_drive:")


def show_failure(error: Exception) -> bool:
    message = (
        "Shiftwatch met an error of its own. Nothing was lost; reload the page. Its log has the details."
    )
    st.error(
        plain(explain(error) if isinstance(error, InputError | OSError) else message), icon=":material/error:"
    )
    return True


def explained(callback: Callable[..., object]) -> Callable[..., None]:
    """A callback that fails would end the redraw before the side bar and the screen."""

    def call(*arguments: object) -> None:
        try:
            callback(*arguments)
        except (InputError, OSError) as error:
            show_failure(error)

    return call
