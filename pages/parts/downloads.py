"""Download buttons. Streamlit makes the content on the click, in a thread that does not know who is signed in."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.store.actor import Right

from .screens import failure_text
from .session import may

_PATIENCE = 60


def _button(
    label: str, content: Callable[[], bytes], file_name: str, mime: str, icon: str, key: str = ""
) -> None:
    """Of a failure there, Streamlit says only that it failed. So the click waits for the reason, and shows it."""
    key = key or file_name
    failures: SimpleQueue[Exception | None] = st.session_state.setdefault(f"outcome of {key}", SimpleQueue())

    def make() -> bytes:
        try:
            made = content()
        except Exception as error:
            failures.put(error)
            if isinstance(error, InputError | OSError):  # Streamlit logs it, and it may name patients' files.
                raise RuntimeError("A download failed. Its screen gave the reason.") from None
            raise
        failures.put(None)
        return made

    def report() -> None:
        with suppress(Empty):
            if error := failures.get(timeout=_PATIENCE):
                text = f"**The download failed.** {failure_text(error)}"
                st.toast(text, icon=":material/error:", duration="infinite")

    st.download_button(label, make, file_name, mime, key, on_click=report, icon=f":material/{icon}:")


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
