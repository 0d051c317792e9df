"""Showing one part of many at a time."""

import math
from collections.abc import Callable, Mapping

import streamlit as st

from .address import asked_for, put_in_address


def page_of(total: int, size: int, key: str) -> range:
    """The positions on the chosen page, with a pager if there is more than one."""
    pages = math.ceil(total / size)
    page = st.pagination(pages, key=f"{key} of {pages}") if pages > 1 else 1
    return range((page - 1) * size, min(page * size, total))


def show_tabs(views: Mapping[str, Callable[[], None]], key: str, first: str | None = None) -> None:
    """Only the open tab is drawn. The address names it as `view`."""
    if (wanted := asked_for("view")) in views:
        st.session_state[key] = wanted
    elif first:
        st.session_state.setdefault(key, first)
    for tab, view in zip(st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True):
        if tab.open:
            put_in_address("view", "" if view is views[first or next(iter(views))] else st.session_state[key])
            with tab:
                view()
