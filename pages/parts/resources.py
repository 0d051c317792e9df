"""What all browser tabs share."""

from typing import TYPE_CHECKING

import streamlit as st

from core.workflows.models import StoredModel, load_model

if TYPE_CHECKING:
    from core.networks.encoder import Encoder
    from core.networks.models import Model


@st.cache_resource(show_spinner=False, validate=lambda kept: kept.stays_the_same)
def encoder() -> "Encoder":
    """Call this inside a job: the first call imports torch, and may download the weights."""
    from core.networks.encoder import default_encoder

    return default_encoder()


@st.cache_resource(show_spinner=False, max_entries=3)
def loaded_model(stored: StoredModel) -> "Model":
    return load_model(stored)


def model(stored: StoredModel | None) -> "Model | None":
    return loaded_model(stored) if stored else None
