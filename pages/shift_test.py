import streamlit as st

from core.impact.result import Task
from core.networks.model_settings import NETWORKS
from core.runs import Run
from core.shift.methods import METHODS
from core.shift.result import Settings
from core.verdicts import Level
from pages.parts import choices, resources
from pages.parts.checks import Check, offer
from pages.parts.judging import threshold_choice
from pages.parts.runs import show_run
from pages.parts.screens import link
from pages.parts.text import plain

SCREEN = "shift_test"


def chosen_settings() -> Settings:
    left, middle, right = st.columns([2, 1, 1])
    method = left.selectbox(
        "Test", METHODS, format_func=lambda name: METHODS[name].title, key="method", persist_state="session"
    )
    with middle:
        alpha = choices.alpha_choice()
    with right:
        seed = choices.seed_choice()
    st.caption(plain(METHODS[method].summary))
    network, resolution, epochs = None, None, 25
    if METHODS[method].trains:
        left, middle, right = st.columns([2, 1, 1])
        network = choices.network_choice(left, NETWORKS)
        if network:
            resolution = middle.number_input("Image size in pixels", 32, 1024, METHODS[method].resolution, 32)
            epochs = right.number_input("Epochs", 1, 1000, epochs)
    return Settings(method, alpha, seed, None, choices.crop_choice(), network, resolution, epochs)


def test() -> Run:
    from core.workflows.shift import run_shift_test

    return run_shift_test(reference, deployment, settings, resources.encoder(), resources.model(model), task)


def next_steps() -> None:
    with st.container(horizontal=True, border=True, vertical_alignment="center"):
        st.markdown("**Next**", width="content")
        link("subgroups", "See who is affected")
        link("triage", "Find the images that need a person")
        link("plans", "Watch under a plan")


sets = choices.needs_sets(2, "A shift test compares two image sets: the reference, and one from the field.")
reference, deployment = choices.choose_pair(sets)
ready = choices.are_ready(reference, deployment) and choices.are_distinct(reference, deployment)
button, options = st.columns([1, 7])
with options, st.expander("Settings"):
    settings = chosen_settings()
    left, right = st.columns([3, 1])
    with left:
        model = choices.choose_model()
    with right:
        task = Task(threshold=threshold_choice("shift"))
check = Check(
    SCREEN, "shift", f"Testing {deployment.name}", test, [reference, deployment], (settings, model, task)
)
if run := offer(check, button, ready=ready):
    show_run(run, inset=next_steps if run.level is Level.CHANGE else None)
