"""The list of screens, and links between them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from shiftwatch.core.checks.catalogue import CHECKS
from shiftwatch.core.checks.contract import BEFORE_RELEASE, INVESTIGATE, Screen
from shiftwatch.core.errors import InputError
from shiftwatch.core.store.actor import Right

from .session import guest, may, workspace
from .text import plain

_SECTIONS = {
    "Watch": (
        Screen("overview", "Overview", "dashboard"),
        Screen("device", "Device", "monitor_heart"),
        Screen("findings", "Findings", "flag"),
        Screen("reports", "Reports", "summarize"),
        Screen("worklists", "My worklists", "checklist", right=Right.GRADE),
        Screen("finding", "Finding", "flag", listed=False),
        Screen("grading", "Grading", "visibility", listed=False, titled=False, right=Right.GRADE),
    ),
    **{
        section: tuple(check.screen for check in CHECKS.values() if check.screen.section == section)
        for section in (INVESTIGATE, BEFORE_RELEASE)
    },
    "Set up": (
        Screen("data", "Data", "photo_library"),
        Screen("model", "Model", "neurology"),
        Screen("plans", "Plans", "event_repeat"),
        Screen("history", "History", "history"),
        Screen("people", "People", "group", right=Right.MANAGE_PEOPLE),
        Screen("run", "Run", "description", listed=False),
    ),
}
SCREENS = {screen.name: screen for screens in _SECTIONS.values() for screen in screens}


def _file(name: str) -> str:
    return f"pages/{name}.py"


def is_at_hand(name: str) -> bool:
    """Roles and assignments mean something only where people sign in under their own names."""
    needs_a_team = name in ("people", "worklists") and may(Right.READ)
    return may(SCREENS[name].right) and (not needs_a_team or guest().is_person)


def pages_at_hand() -> dict[str, list[Any]]:
    """By section. The first is where a person lands, also from the address of a screen that is not theirs."""
    first = next(filter(is_at_hand, SCREENS))
    return {
        section: [
            st.Page(
                _file(screen.name),
                title=screen.title,
                icon=f":material/{screen.icon}:",
                default=screen.name == first,
                visibility="visible" if screen.listed else "hidden",
            )
            for screen in own
        ]
        for section, screens in _SECTIONS.items()
        if (own := [screen for screen in screens if is_at_hand(screen.name)])
    }


def link(name: str, label: str = "", **query: str) -> None:
    screen = SCREENS[name]
    whole = plain(label) if len(label) > 60 else None  # A link never wraps.
    icon = f":material/{screen.icon}:"
    st.page_link(_file(name), label=plain(label or screen.title), icon=icon, help=whole, query_params=query)


def go(name: str, **query: str) -> None:
    st.switch_page(_file(name), query_params=query)


def warn_of_a_full_disk() -> None:
    if workspace().home.is_nearly_full():
        text = (
            "The disk is nearly full. Runs and PDFs may fail until some space is freed, or a set is deleted."
        )
        st.warning(text, icon=":material/hard_drive:")


def failure_text(error: Exception) -> str:
    own = "Shiftwatch met an error of its own. Nothing was lost; reload the page. Its log has the details."
    return plain(error if isinstance(error, InputError | OSError) else own)


def show_failure(error: Exception) -> bool:
    st.error(failure_text(error), icon=":material/error:")
    return True


def explained(callback: Callable[..., object]) -> Callable[..., None]:
    """A callback that fails would end the redraw before the side bar and the screen."""

    def call(*arguments: object) -> None:
        try:
            callback(*arguments)
        except (InputError, OSError) as error:
            show_failure(error)

    return call
