"""The dashboard's server: middleware and navigation."""

import streamlit as st
from starlette.middleware import Middleware

from core.errors import InputError
from core.identity import acting_as
from core.workflows.custody import check_workspace
from core.workspace import SHIPPED
from pages.parts.damage import warn_of_damage
from pages.parts.guard import Guard, signed_in_user
from pages.parts.screens import SCREENS, show_failure, warn_of_a_full_disk


def main() -> None:
    st.set_page_config(page_icon=str(SHIPPED / "icon.svg"), layout="wide", initial_sidebar_state=220)
    st.logo(str(SHIPPED / "logo.svg"), icon_image=str(SHIPPED / "icon.svg"), size="large")
    screen = st.navigation([screen.page() for screen in SCREENS.values()], expanded=True)
    st.title(screen.title, anchor=False)
    try:
        with acting_as(signed_in_user()):
            warn_of_a_full_disk()
            check_workspace()
            warn_of_damage()
            screen.run()
    except (InputError, OSError) as error:  # Streamlit would log it, with the names of patients' files.
        show_failure(error)


# With a callable, Streamlit never runs a file in pages/ on its own, which would bypass this file.
app = st.App(main, middleware=[Middleware(Guard)], on_script_error=show_failure)
