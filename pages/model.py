from functools import partial

import streamlit as st

from core.networks.model_settings import NETWORKS, STAND_IN
from core.report.blocks import Bullets, Gallery, Table
from core.views import View
from core.wording import listing
from core.workflows.history import pictures_in
from core.workflows.models import MODELS, StoredModel, add_model, add_stand_in, change_settings, preview
from core.workflows.sets import SETS, StoredSet, open_set
from pages.parts import choices, jobs, resources
from pages.parts.blocks import Painter
from pages.parts.model_form import settings_form
from pages.parts.screens import link
from pages.parts.text import plain

SCREEN = "model"


def weights_form() -> None:
    file = st.file_uploader("Weights: safetensors, a PyTorch state dict, or ONNX")
    if file is None:
        return
    settings = settings_form(None, onnx=file.name.lower().endswith(".onnx"))
    name = st.text_input("Name", file.name.rsplit(".", 1)[0])
    if st.button("Add model", type="primary"):
        file.seek(0)
        jobs.start(f"Adding {name}", SCREEN, partial(add_model, file, file.name, name, settings()))


def stand_in_form(sets: list[StoredSet]) -> None:
    st.caption(
        "A stand-in learns the reference's labels. It shows how a typical model reacts, and is not your device."
    )
    left, right = st.columns(2)
    with left:
        reference = choices.choose_set("reference", sets)
    options: dict[str, object] = {
        "network": choices.network_choice(right, NETWORKS),
        "crop": choices.crop_choice(),
    }
    if options["network"]:
        left, right = st.columns(2)
        options["resolution"] = left.number_input("Image size in pixels", 32, 1024, 512, 32)
        options["epochs"] = right.number_input("Epochs", 1, 1000, 25)
    if st.button(
        "Train",
        type="primary",
        disabled=not (choices.are_ready(reference) and choices.are_labelled(reference)),
    ):
        jobs.start(
            "Training a stand-in",
            SCREEN,
            lambda: add_stand_in(reference, "", **options),
            (reference.id, options),
        )


@st.cache_data(max_entries=16, show_spinner="Running the model on a few images")
def previewed(stored: StoredModel, images: StoredSet) -> tuple[list[View], list[str]]:
    return preview(resources.loaded_model(stored), open_set(images))


sets, form = SETS.all(), st.container()
if changed := jobs.follow(SCREEN):
    for key in ("shown model", "mapped model", "needed model"):
        st.session_state[key] = changed.id
models = {stored.id: stored for stored in MODELS.all()}
with form:
    st.markdown(
        "If your tables hold the model's scores, you need nothing here. Otherwise weights or a stand-in supply them, "
        "and attention maps too."
    )
    with st.expander("Add a model", not models, key=f"add model {len(models)}", icon=":material/add:"):
        ways = ["Upload weights", *["Train a stand-in"] * bool(sets)]
        if (
            st.segmented_control("How?", ways, default=ways[0], required=True, label_visibility="collapsed")
            == ways[0]
        ):
            weights_form()
        else:
            stand_in_form(sets)
if not models:
    st.stop()

left, right = st.columns(2)
with left:
    stored = models[choices.carried("Model", {key: each.name for key, each in models.items()}, "shown model")]
if stored.settings.library == STAND_IN:
    st.info(
        plain(f"A stand-in, trained on {stored.trained_on}. It is not the monitored device."),
        icon=":material/info:",
    )
with st.container(horizontal=True):
    link("subgroups", "Judge it by subgroup")
    link("attention", "See where it looks")
shown = st.container()
with st.expander("Settings"):
    facts = [
        ["Classes", listing(stored.settings.classes, most=50)],
        ["Weights (SHA-256)", stored.weights_hash],
    ]
    Painter("model").block(Table([], facts))
    if stored.settings.library != STAND_IN:
        changed_settings = settings_form(stored, onnx=stored.settings.library == "onnx")
        if st.button("Save settings"):
            jobs.start(
                f"Checking {stored.name}", SCREEN, partial(change_settings, stored, changed_settings())
            )
    if st.button(
        "Delete model",
        icon=":material/delete:",
        disabled=not st.checkbox("I want to delete this model", key=f"sure {stored.id}"),
    ):
        MODELS.remove(stored)
        st.rerun()
if usable := [each for each in sets if each.accounting]:
    with right:
        images = choices.choose_set("preview", usable, "Preview on")
    with shown:
        views, remarks = previewed(stored, images)
        painter = Painter("preview", pictures_in([images.id]))
        painter.block(Bullets(remarks))
        painter.block(Gallery("Predictions", views))
