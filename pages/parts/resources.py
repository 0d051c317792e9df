"""What all browser tabs share."""

from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from core.networks.encoder import Encoder


@st.cache_resource(show_spinner=False)
def encoder() -> "Encoder":
    """Call this inside a job: the first call imports torch, and may download the weights."""
    from core.networks.encoder import default_encoder

    return default_encoder()
