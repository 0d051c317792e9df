from dataclasses import replace

import streamlit as st

from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.checks.shift.check import SHIFT
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.networks.model_settings import NETWORKS
from shiftwatch.core.verdicts import Level
from shiftwatch.pages.parts import choices, needs, setting_choices
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.judging import threshold_choice
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import stored_sets
from shiftwatch.pages.parts.text import plain


def chosen_settings() -> Settings:
    left, beside, middle, right = st.columns([3, 3, 2, 2])
    method = left.selectbox(
        "Test", METHODS, format_func=lambda name: METHODS[name].title, key="method", persist_state="session"
    )
    with beside:
        effort = setting_choices.effort_choice() if method == "auto" else None
    with middle:
        alpha = setting_choices.alpha_choice()
    with right:
        seed = setting_choices.seed_choice()
    st.caption(plain(METHODS[method].summary))
    network, resolution, epochs = None, None, 25
    if METHODS[method].trains:
        left, middle, right = st.columns([2, 1, 1])
        network = setting_choices.network_choice(left, NETWORKS, "a shift test")
        if network:
            resolution = middle.number_input("Image size in pixels", 32, 1024, METHODS[method].resolution, 32)
            epochs = right.number_input("Epochs", 1, 1000, epochs)
    return Settings(
        method,
        alpha,
        seed,
        network=network,
        resolution=resolution,
        epochs=epochs,
        effort=effort,
        **setting_choices.preprocessing_choice(),
    )


def next_steps() -> None:
    with st.container(horizontal=True, border=True, vertical_alignment="center"):
        st.markdown("**Next**", width="content")
        link("subgroups", "See who is affected")
        link("triage", "Find the images that need a person")
        link("plans", "Watch under a plan")


sets = needs.needs_sets(2, "A shift test compares two sets: the reference, and one from the field.")
reference, deployment = choices.choose_pair(sets)
ready = needs.are_ready(reference, deployment) and needs.are_distinct(reference, deployment)
attributes = None
if ready:
    opened = [stored_sets().open(stored) for stored in (reference, deployment)]
    attributes = setting_choices.attributes_choice(opened, f"{reference.id} {deployment.id}")
button, options = st.columns([1, 7])
with options, st.expander("Settings"):
    settings = replace(chosen_settings(), attributes=attributes)
    left, right = st.columns([3, 1])
    with left:
        model = choices.choose_model()
    with right:
        task = Task(threshold=threshold_choice("shift"))
if run := offer(
    SHIFT,
    {"reference": reference, "deployment": deployment},
    ShiftOptions(settings, task),
    button,
    model=model,
    ready=ready,
):
    show_run(run, inset=next_steps if run.level is Level.CHANGE else None)
