"""What a screen shows is in its address, so that a reload or a link shows the same."""

import streamlit as st

from .components import shipped_component


def asked_for(parameter: str) -> str | None:
    """What the address held on arrival. Later it only follows the screen, and may lag behind a quick click."""
    if parameter in _written():
        return None
    # An address that names some choices leaves the optional ones empty on purpose.
    return st.query_params.get(parameter, "" if st.session_state.get("came by a link") else None)


def put_in_address(parameter: str, value: str) -> None:
    """An empty value is left out."""
    _written().add(parameter)
    if not value:
        st.query_params.pop(parameter, None)
    elif st.query_params.get(parameter) != value:
        st.query_params[parameter] = value


def enter(screen: str) -> None:
    """On another screen, the same parameter may be another choice."""
    with st.sidebar:
        shipped_component("address", "steps")(key="steps")
    if st.session_state.get("screen") != screen:
        st.session_state["screen"] = screen
        st.session_state["came by a link"] = bool(st.query_params)
        _written().clear()


def _written() -> set[str]:
    return st.session_state.setdefault("address", set())
