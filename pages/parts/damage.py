"""Stored sets and models that no list offers any more, because their descriptions are damaged."""

import streamlit as st

from .session import stored_models, stored_sets
from .text import plain


def warn_of_damage() -> None:
    for folders in (stored_sets(), stored_models()):
        for damaged in folders.damaged():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(plain(folders.refusal(damaged)), icon=":material/warning:")
                with st.popover("Delete it", key=f"damaged {damaged.id}"):
                    st.markdown("This cannot be undone. Past runs still open.")
                    if st.button(f"Delete the {folders.noun}", key=f"delete damaged {damaged.id}"):
                        folders.delete(damaged)
                        st.rerun()
