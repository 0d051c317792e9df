"""Stored sets, models and attachments that no list offers any more, because their descriptions are damaged."""

import streamlit as st

from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.attachments import Attachments

from .session import may, stored_models, stored_sets, workspace
from .text import plain


def warn_of_damage() -> None:
    for folders in (stored_sets(), stored_models(), Attachments(workspace())) if may(Right.READ) else ():
        for damaged in folders.damaged():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(plain(folders.refusal(damaged)), icon=":material/warning:")
                with st.popover("Delete it", key=f"damaged {damaged.id}"):
                    st.markdown("This cannot be undone. Past runs still open.")
                    if st.button(f"Delete the {folders.noun}", key=f"delete damaged {damaged.id}"):
                        folders.delete(damaged)
                        st.rerun()
