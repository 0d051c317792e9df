"""The workspace and the access settings, as this browser tab has them."""

import streamlit as st

from shiftwatch.core.access.guard import Guest, guest_of
from shiftwatch.core.access.people import note_visitor
from shiftwatch.core.access.settings import Access, access_for
from shiftwatch.core.home import Home
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.models import Models
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.workspace import Workspace


def server_access() -> Access:
    return access_for(Home.at(), st.get_option("server.address") or "")


def workspace() -> Workspace:
    """With whoever is signed in. Background work is given the value, since only a page's own thread can ask."""
    return Workspace.open(actor=guest().actor)


def guest() -> Guest:
    if not (headers := st.context.headers):  # The tab was closed or reloaded in the middle of a redraw.
        st.stop()
    return guest_of(headers)


def may(right: Right) -> bool:
    """For leaving out what would be refused. The workspace itself enforces it."""
    return right in guest().actor.rights


def forget_the_last_person() -> None:
    """A tab that connects again keeps its state, also if another person has signed in meanwhile."""
    if (earlier := st.session_state.get("guest")) != guest():
        if earlier:
            st.session_state.clear()
        if server_access().proxy:
            note_visitor(Home.at(), guest().name)
        st.session_state["guest"] = guest()


def stored_sets() -> Sets:
    return Sets(workspace())


def stored_models() -> Models:
    return Models(workspace())
