from functools import partial
from typing import Any

import streamlit as st

from shiftwatch.core.cases.image_set import images_of
from shiftwatch.core.cases.views import View
from shiftwatch.core.history.pictures import pictures_in
from shiftwatch.core.networks.model_settings import NETWORKS
from shiftwatch.core.networks.preview import preview
from shiftwatch.core.render.blocks import Bullets, Gallery, Table
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.wording import listing
from shiftwatch.pages.parts import choices, jobs, needs, setting_choices
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.model_form import settings_form, upload_form
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import may, stored_models, stored_sets, workspace
from shiftwatch.pages.parts.text import plain

SCREEN = "model"


def weights_form() -> None:
    file = st.file_uploader("Weights: safetensors, a PyTorch state dict, or ONNX")
    if file is None:
        return
    settings = upload_form(file)
    name = st.text_input("Name", file.name.rsplit(".", 1)[0])
    if st.button("Add model", type="primary"):
        file.seek(0)
        jobs.start(f"Adding {name}", SCREEN, partial(stored_models().add, file, file.name, name, settings()))


def stand_in_form(sets: list[StoredSet]) -> None:
    st.caption(
        "A stand-in learns the reference's labels. It shows how a typical model reacts, and is not your device."
    )
    left, right = st.columns(2)
    with left:
        reference = choices.choose_set("reference", sets)
    options: dict[str, Any] = {
        "network": setting_choices.network_choice(right, NETWORKS, "a stand-in"),
        **setting_choices.preprocessing_choice(),
    }
    if options["network"]:
        left, right = st.columns(2)
        options["resolution"] = left.number_input("Image size in pixels", 32, 1024, 512, 32)
        options["epochs"] = right.number_input("Epochs", 1, 1000, 25)
    if st.button(
        "Train",
        type="primary",
        disabled=not (
            needs.have_images(reference) and needs.are_ready(reference) and needs.are_labelled(reference)
        ),
    ):
        store, models = stored_sets(), stored_models()
        jobs.start(
            "Training a stand-in",
            SCREEN,
            lambda: models.add_stand_in(images_of(store.open(reference)), set_id=reference.id, **options),
            (reference.id, options),
        )


@st.cache_data(max_entries=16, show_spinner="Running the model on a few images")
def previewed(stored: StoredModel, images: StoredSet) -> tuple[list[View], list[str]]:
    return preview(stored_models().load(stored), images_of(stored_sets().open(images)))


sets, form = stored_sets().all(), st.container()
if changed := jobs.follow(SCREEN):
    for key in ("shown model", "mapped model", "needed model"):
        st.session_state[key] = changed.id
models = {stored.id: stored for stored in stored_models().all()}
with form:
    st.markdown(
        "If your tables hold the model's scores, you need nothing here. Otherwise weights or a stand-in supply them, "
        "and attention maps too."
    )
    if may(Right.MANAGE_DATA):
        with st.expander("Add a model", not models, key=f"add model {len(models)}", icon=":material/add:"):
            ways = ["Upload weights", "Train a stand-in"] if sets else ["Upload weights"]
            if (
                st.segmented_control(
                    "How?", ways, default=ways[0], required=True, label_visibility="collapsed"
                )
                == ways[0]
            ):
                weights_form()
            else:
                stand_in_form(sets)
if not models:
    st.stop()

left, right = st.columns(2)
with left:
    stored = models[
        choices.carried(
            "Model", {key: each.name for key, each in models.items()}, "shown model", parameter="model"
        )
    ]
if stored.settings.is_stand_in:
    st.info(
        plain(f"A stand-in, trained on {stored.trained_on}. It is not the monitored device."),
        icon=":material/info:",
    )
previewed_on = {}
if usable := [
    each for each in sets if each.accounting and each.has_images and not (each.parent and each.question)
]:
    with right:
        images = choices.choose_set("preview", usable, "Preview on", quietly=True)
    previewed_on = {"reference": images.id}
with st.container(horizontal=True):
    link("subgroups", "Judge it by subgroup", model=stored.id, **previewed_on)
    link("attention", "See where it looks", model=stored.id, **previewed_on)
shown = st.container()
with st.expander("Settings"):
    facts = [
        ["Classes", listing(stored.settings.classes, most=50)],
        ["Weights (SHA-256)", stored.weights_hash],
    ]
    Painter("model").block(Table([], facts))
    if may(Right.MANAGE_DATA) and not stored.settings.is_stand_in:
        changed_settings = settings_form(stored.settings, stored.id)
        if st.button("Save settings"):
            jobs.start(
                f"Checking {stored.name}",
                SCREEN,
                partial(stored_models().change_settings, stored, changed_settings()),
            )
    if may(Right.MANAGE_DATA) and st.button(
        "Delete model",
        icon=":material/delete:",
        disabled=not st.checkbox("I want to delete this model", key=f"sure {stored.id}"),
    ):
        stored_models().delete(stored)
        st.rerun()
if usable:
    with shown:
        views, remarks = previewed(stored, images)
        painter = Painter("preview", pictures_in(workspace(), [images.id]))
        painter.block(Bullets(remarks))
        painter.block(Gallery("Predictions", views))
