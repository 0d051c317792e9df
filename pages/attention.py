import streamlit as st

from shiftwatch.core.checks.attention.check import ATTENTION
from shiftwatch.core.checks.attention.result import CAM_METHODS, AttentionOptions
from shiftwatch.core.networks.model_settings import NO_MAPS_FOR_ONNX
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.pages.parts import choices, needs, setting_choices
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import stored_sets

MOST_LISTED = 1000
"""Any other file's name can be typed."""


def chosen_files(role: str, stored: StoredSet) -> list[str]:
    listed = stored_sets().open(stored).table["file"].head(MOST_LISTED).tolist()
    return st.multiselect(
        f"{role} images",
        listed,
        max_selections=6,
        placeholder="Six chosen for you",
        accept_new_options=True,
        **choices.kept(f"mapped files {role} {stored.id}"),
    )


sets = needs.needs_sets(1, "Attention maps show where a model looks, so they need a set with images.")
left, middle, right = st.columns(3)
with left:
    reference = choices.choose_set("reference", sets)
with middle:
    deployment = choices.choose_optional_set(
        "deployment", sets, "Deployment set (optional)", unless=reference
    )
with right:
    model = choices.choose_model(
        "Maps of", "Where the two sets differ" if deployment else "", key="mapped model"
    )
if not (needs.have_images(reference, deployment) and needs.are_ready(reference, deployment)):
    st.stop()
if model is None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "Scores in a table do not say where a model looked: its maps need the network itself."
            + ("" if deployment else " Without one, choose a second set to see where the two differ."),
            width="content",
        )
        link("model", "Add its weights, or train a stand-in")
no_gradients = model is not None and model.settings.library == "onnx"
if no_gradients:
    st.info(NO_MAPS_FOR_ONNX, icon=":material/info:")

button, options = st.columns([1, 7])
with options, st.expander("Images, class and method"):
    left, right = st.columns(2)
    with left:
        first = chosen_files("Reference", reference)
        classes = model.settings.classes if model else ()
        target = st.selectbox(
            "Class",
            classes,
            None,
            placeholder="The likeliest for each image",
            disabled=not model,
            **choices.kept(f"mapped class {classes}"),
        )
    with right:
        files = {
            "reference": first,
            "deployment": chosen_files("Deployment", deployment) if deployment else [],
        }
        method = choices.pick("Method", CAM_METHODS, "", "map method")
    chosen = AttentionOptions(
        method, target, files, **({} if model else setting_choices.preprocessing_choice())
    )
roles = {"reference": reference, "deployment": deployment}
if run := offer(
    ATTENTION, roles, chosen, button, model=model, ready=bool(model or deployment) and not no_gradients
):
    show_run(run)
