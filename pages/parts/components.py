"""The little code that runs in the browser. It ships in data/."""

from typing import Any

import streamlit as st

from shiftwatch.core.files import SHIPPED


@st.cache_resource(show_spinner=False)
def shipped_component(folder: str, name: str) -> Any:
    parts = {file.suffix[1:]: file.read_text() for file in (SHIPPED / folder).glob(f"{name}.*")}
    return st.components.v2.component(name, html=parts.get("html"), css=parts.get("css"), js=parts["js"])
