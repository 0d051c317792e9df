"""Download buttons. Streamlit makes the content on the click, in a thread that does not know who is signed in."""

from collections.abc import Callable

import streamlit as st

from shiftwatch.core.store.actor import Right

from .session import may


def _button(
    label: str, content: Callable[[], bytes], file_name: str, mime: str, icon: str, key: str = ""
) -> None:
    st.download_button(
        label, content, file_name, mime, key or file_name, on_click="ignore", icon=f":material/{icon}:"
    )


def csv_button(label: str, content: Callable[[], bytes], file_name: str, *, own: bool = False) -> None:
    """`content` checks the right to export, and records it. `own` is for a grader's worklist."""
    if own or may(Right.EXPORT):
        _button(label, content, file_name, "text/csv", "table")


def pdf_button(label: str, content: Callable[[], bytes], file_name: str) -> None:
    _button(label, content, file_name, "application/pdf", "download")


def file_button(label: str, content: Callable[[], bytes], file_name: str, key: str) -> None:
    """As plain bytes, so that no browser runs what a person uploaded."""
    if may(Right.EXPORT):
        _button(label, content, file_name, "application/octet-stream", "download", key)
