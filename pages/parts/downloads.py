"""Download buttons. Streamlit makes the content on the click, in a thread that does not know who is signed in."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

import streamlit as st
from streamlit.runtime import get_instance

from shiftwatch.core.errors import InputError
from shiftwatch.core.store.actor import Right

from .screens import failure_text
from .session import may

_PATIENCE = 60


def _button(
    label: str, content: Callable[[], bytes], file_name: str, mime: str, icon: str, key: str = ""
) -> None:
    with st.container(width="content"):
        _redrawn_alone(label, content, file_name, mime, icon, key or file_name)


# The start of a whole redraw discards what the server has not sent yet, and so could lose the answer to the click.
@st.fragment
def _redrawn_alone(
    label: str, content: Callable[[], bytes], file_name: str, mime: str, icon: str, key: str
) -> None:
    """The click waits for the outcome, which Streamlit handles badly on its own.

    Of a failure it says only that it failed. And it drops a finished file once any two tabs have been redrawn,
    even if the browser has not fetched it yet.
    """
    outcomes: SimpleQueue[bytes | Exception] = st.session_state.setdefault(f"outcome of {key}", SimpleQueue())

    def make() -> bytes:
        try:
            made = content()
        except Exception as error:
            outcomes.put(error)
            if isinstance(error, InputError | OSError):  # Streamlit logs it, and it may name patients' files.
                raise RuntimeError("A download failed. Its screen gave the reason.") from None
            raise
        outcomes.put(made)
        return made

    if st.session_state.get(key):
        with suppress(Empty):
            if isinstance(outcome := outcomes.get(timeout=_PATIENCE), Exception):
                text = f"**The download failed.** {failure_text(outcome)}"
                st.toast(text, icon=":material/error:", duration="infinite")
            else:  # The same content gets the same address, which this tab now holds until its next redraw.
                get_instance().media_file_mgr.add(outcome, mime, key, file_name, is_for_static_download=True)

    st.download_button(label, make, file_name, mime, key, icon=f":material/{icon}:")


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
