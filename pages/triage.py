import streamlit as st

from core.networks.model_settings import NETWORKS
from core.runs import Run
from core.triage.result import RULES, FitSettings, Policy
from pages.parts import choices, resources
from pages.parts.checks import Check, offer
from pages.parts.runs import show_run

SCREEN = "triage"


def triage() -> Run:
    from core.workflows.triage import run_triage

    return run_triage(
        reference,
        deployment,
        settings,
        policy,
        other_domain=other_domain,
        unrelated=unrelated,
        model=resources.model(model),
        encoder=resources.encoder(),
    )


sets = choices.needs_sets(
    2, "Triage learns what the reference looks like, then judges each image of another set."
)
reference, deployment = choices.choose_pair(sets)
ready = choices.are_ready(reference, None if deployment.accounting else deployment)
ready = ready and choices.are_distinct(reference, deployment)
button, options = st.columns([1, 7])
with options, st.expander("Settings"):
    left, right = st.columns(2)
    with left:
        share = st.slider(
            "Normal images that may go to review",
            1,
            25,
            5,
            format="%d%%",
            key="review share",
            persist_state="session",
        )
        other_domain = choices.choose_optional_set(
            "other", sets, "The same kind of image from another source", reference
        )
        network = choices.network_choice(left, NETWORKS)
        seed = choices.seed_choice()
    with right:
        policy = Policy(share / 100, st.selectbox("Rule", RULES, format_func=RULES.__getitem__))
        unrelated = choices.choose_optional_set("unrelated", sets, "Unrelated images", reference)
        model = choices.choose_model("Model whose errors to plot")
    settings = FitSettings(seed, choices.crop_choice(), network)
used = [reference, deployment, other_domain, unrelated]
check = Check(SCREEN, "triage", f"Triaging {deployment.name}", triage, used, (settings, policy, model))
if run := offer(check, button, ready=ready):
    show_run(run)
