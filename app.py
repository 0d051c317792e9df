"""The dashboard's server: middleware and navigation."""

import streamlit as st
from starlette.middleware import Middleware
from starlette.types import ASGIApp

from shiftwatch.core.access.guard import Guard
from shiftwatch.core.errors import InputError, speak_of_screens
from shiftwatch.core.files import SHIPPED
from shiftwatch.core.home import Home
from shiftwatch.core.store.actor import Actor
from shiftwatch.core.store.verification import check_workspace
from shiftwatch.core.store.workspace import Workspace
from shiftwatch.core.surveillance.notices.sending import keep_sending
from shiftwatch.pages.parts.address import enter
from shiftwatch.pages.parts.damage import warn_of_damage
from shiftwatch.pages.parts.screens import SCREENS, pages_at_hand, show_failure, warn_of_a_full_disk
from shiftwatch.pages.parts.session import forget_the_last_person, server_access, workspace
from shiftwatch.pages.parts.sidebar import show_sidebar


def main() -> None:
    st.set_page_config(page_icon=str(SHIPPED / "icon.svg"), layout="wide", initial_sidebar_state=220)
    st.logo(str(SHIPPED / "logo.svg"), icon_image=str(SHIPPED / "icon.svg"), size="large")
    forget_the_last_person()
    screen = st.navigation(pages_at_hand(), expanded=True)
    enter(screen.title)
    if any(each.titled for each in SCREENS.values() if each.title == screen.title):
        st.title(screen.title, anchor=False)
    try:
        show_sidebar()
        warn_of_a_full_disk()
        check_workspace(workspace())
        warn_of_damage()
        screen.run()
    except (InputError, OSError) as error:  # Streamlit would log it, with the names of patients' files.
        show_failure(error)


def guarded(app: ASGIApp) -> ASGIApp:
    """Made once Streamlit has read its options, which hold the address."""
    speak_of_screens()
    keep_sending(Workspace.open(actor=Actor("Shiftwatch")))
    return Guard(app, Home.at(), server_access())


# With a callable, Streamlit never runs a file in pages/ on its own, which would bypass this file.
app = st.App(main, middleware=[Middleware(guarded)], on_script_error=show_failure)
