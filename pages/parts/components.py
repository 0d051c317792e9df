"""The little code that runs in the browser. It ships in data/."""

from typing import Any

import streamlit as st

from shiftwatch.core.files import SHIPPED


@st.cache_resource(show_spinner=False)
def shipped_component(folder: str, name: str) -> Any:
    html, css, js = ((SHIPPED / folder / f"{name}.{kind}").read_text() for kind in ("html", "css", "js"))
    return st.components.v2.component(name, html=html, css=css, js=js)
