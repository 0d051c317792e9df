from collections.abc import Callable

import streamlit as st


def csv_button(label: str, content: Callable[[], bytes], file_name: str) -> None:
    st.download_button(label, content, file_name, "text/csv", on_click="ignore", icon=":material/table:")


def pdf_button(label: str, content: Callable[[], bytes], file_name: str) -> None:
    st.download_button(
        label, content, file_name, "application/pdf", on_click="ignore", icon=":material/download:"
    )
