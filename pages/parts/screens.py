"""The list of screens, and links between them."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from core.errors import InputError, explain
from core.workspace import is_nearly_full

from .text import plain


@dataclass(frozen=True)
class Screen:
    name: str
    title: str
    icon: str
    purpose: str = ""
    """What pressing Run finds out."""
    listed: bool = True

    @property
    def file(self) -> str:
        return f"pages/{self.name}.py"

    def page(self) -> Any:
        return st.Page(
            self.file,
            title=self.title,
            icon=f":material/{self.icon}:",
            default=self.name == "overview",
            visibility="visible" if self.listed else "hidden",
        )


SCREENS = {
    screen.name: screen
    for screen in (
        Screen("overview", "Overview", "dashboard"),
        Screen("image_sets", "Image sets", "photo_library"),
        Screen(
            "shift_test",
            "Shift test",
            "compare_arrows",
            "whether the images from the field differ from those that the model was validated on, and how",
        ),
        Screen(
            "subgroups",
            "Subgroups",
            "groups",
            "whether the model does worse for some patients, such as those of one site or age",
        ),
        Screen(
            "triage",
            "Triage",
            "alt_route",
            "which images are too unusual to leave to the model, and need a person",
        ),
        Screen(
            "robustness",
            "Robustness",
            "grid_on",
            "how far faults such as blur, or a real deployment, move the images of each class",
        ),
        Screen(
            "attention",
            "Attention",
            "visibility",
            "which parts of an image the model looks at, or which parts set the two sets apart",
        ),
        Screen(
            "planner",
            "Planner",
            "calculate",
            "how many patients a batch needs for the shift test to detect this change",
        ),
        Screen("model", "Model", "neurology"),
        Screen("plans", "Surveillance", "event_repeat"),
        Screen("history", "History", "history"),
        Screen("run", "Run", "description", listed=False),
        Screen("finding", "Finding", "flag", listed=False),
    )
}


def link(name: str, label: str = "", **query: str) -> None:
    screen = SCREENS[name]
    whole = plain(label) if len(label) > 60 else None  # A link never wraps.
    icon = f":material/{screen.icon}:"
    st.page_link(screen.file, label=plain(label or screen.title), icon=icon, help=whole, query_params=query)


def go(name: str, **query: str) -> None:
    st.switch_page(SCREENS[name].file, query_params=query)


def warn_of_a_full_disk() -> None:
    """Ahead of time, since a download that fails can give no reason."""
    if is_nearly_full():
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
