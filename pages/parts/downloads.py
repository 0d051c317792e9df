"""Download buttons. Streamlit makes the content on the click, in a thread that does not know who is signed in."""

from collections.abc import Callable

import streamlit as st


def _button(label: str, content: Callable[[], bytes], file_name: str, mime: str, icon: str) -> None:
    st.download_button(
        label, content, file_name, mime, file_name, on_click="ignore", icon=f":material/{icon}:"
    )


def csv_button(label: str, content: Callable[[], bytes], file_name: str) -> None:
    _button(label, content, file_name, "text/csv", "table")


def pdf_button(label: str, content: Callable[[], bytes], file_name: str) -> None:
    _button(label, content, file_name, "application/pdf", "download")
