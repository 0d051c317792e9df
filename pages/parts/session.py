"""The workspace and the access settings, as this browser tab has them."""

import streamlit as st

from shiftwatch.core.access.guard import signed_in
from shiftwatch.core.access.settings import Access, access_for
from shiftwatch.core.home import Home
from shiftwatch.core.store.models import Models
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.workspace import Workspace


def server_access() -> Access:
    return access_for(Home.at(), st.get_option("server.address") or "")


def workspace() -> Workspace:
    """With whoever is signed in. Background work is given the value, since only a page's own thread can ask."""
    return Workspace.open(actor=signed_in(st.context.headers))


def stored_sets() -> Sets:
    return Sets(workspace())


def stored_models() -> Models:
    return Models(workspace())
