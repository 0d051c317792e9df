from collections.abc import Callable
from contextvars import copy_context

import streamlit as st


def _button(label: str, content: Callable[[], bytes], file_name: str, mime: str, icon: str) -> None:
    # Streamlit makes the content on the click, in a thread that would not know who is signed in.
    context = copy_context()
    st.download_button(
        label,
        lambda: context.copy().run(content),
        file_name,
        mime,
        file_name,
        on_click="ignore",
        icon=f":material/{icon}:",
    )


def csv_button(label: str, content: Callable[[], bytes], file_name: str) -> None:
    _button(label, content, file_name, "text/csv", "table")


def pdf_button(label: str, content: Callable[[], bytes], file_name: str) -> None:
    _button(label, content, file_name, "application/pdf", "download")
