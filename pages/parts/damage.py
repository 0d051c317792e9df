"""Stored sets and models that no list offers any more, because their descriptions are damaged."""

import streamlit as st

from core.workflows.models import MODELS
from core.workflows.sets import SETS, delete_set

from .text import plain


def warn_of_damage() -> None:
    for shelf, delete in ((SETS, delete_set), (MODELS, MODELS.remove)):
        for damaged in shelf.damaged():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(plain(shelf.refusal(damaged)), icon=":material/warning:")
                with st.popover("Delete it", key=f"damaged {damaged.id}"):
                    st.markdown("This cannot be undone. Past runs still open.")
                    if st.button(f"Delete the {shelf.noun}", key=f"delete damaged {damaged.id}"):
                        delete(damaged)
                        st.rerun()
