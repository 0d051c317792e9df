"""The list of screens, and links between them."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from core.errors import InputError, explain

from .text import plain


@dataclass(frozen=True)
class Screen:
    name: str
    title: str
    icon: str

    @property
    def file(self) -> str:
        return f"pages/{self.name}.py"

    def page(self) -> Any:
        return st.Page(
            self.file, title=self.title, icon=f":material/{self.icon}:", default=self.name == "overview"
        )


SCREENS = {
    screen.name: screen
    for screen in (
        Screen("overview", "Overview", "dashboard"),
        Screen("image_sets", "Image sets", "photo_library"),
        Screen("shift_test", "Shift test", "compare_arrows"),
        Screen("subgroups", "Subgroups", "groups"),
        Screen("triage", "Triage", "alt_route"),
        Screen("robustness", "Robustness", "grid_on"),
        Screen("attention", "Attention", "visibility"),
        Screen("planner", "Planner", "calculate"),
        Screen("model", "Model", "neurology"),
        Screen("plans", "Surveillance", "event_repeat"),
        Screen("history", "History", "history"),
    )
}


def link(name: str, label: str = "", **query: str) -> None:
    screen = SCREENS[name]
    st.page_link(
        screen.file, label=plain(label or screen.title), icon=f":material/{screen.icon}:", query_params=query
    )


def go(name: str, **query: str) -> None:
    st.switch_page(SCREENS[name].file, query_params=query)


def show_failure(error: Exception) -> bool:
    message = (
        "Shiftwatch met an error of its own. Nothing was lost; reload the page. Its log has the details."
    )
    st.error(
        plain(explain(error) if isinstance(error, InputError | OSError) else message), icon=":material/error:"
    )
    return True
