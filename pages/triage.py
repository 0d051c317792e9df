import streamlit as st

from shiftwatch.core.checks.triage.check import TRIAGE
from shiftwatch.core.checks.triage.result import OUTLIER_ROLES, RULES, FitSettings, Policy, TriageOptions
from shiftwatch.core.networks.model_settings import NETWORKS
from shiftwatch.pages.parts import choices, needs, setting_choices
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.session import stored_sets

sets = needs.needs_sets(
    2, "Triage learns what the reference looks like, then judges each image of another set."
)
reference, deployment = choices.choose_pair(sets)
ready = needs.have_images(reference, deployment) and needs.are_ready(
    reference, None if deployment.accounting else deployment
)
ready = ready and needs.are_distinct(reference, deployment)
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
            "other source", sets, "The same kind of image from another source", reference
        )
        network = setting_choices.network_choice(left, NETWORKS, "triage")
        seed = setting_choices.seed_choice()
    with right:
        policy = Policy(share / 100, choices.pick("Rule", RULES, "", "triage rule"))
        unrelated = choices.choose_optional_set("unrelated", sets, "Unrelated images", reference)
        model = choices.choose_scores(stored_sets().open(deployment) if ready else None)
    settings = FitSettings(seed, network, **setting_choices.preprocessing_choice())
roles = dict(
    zip(
        ("reference", "deployment", *OUTLIER_ROLES),
        (reference, deployment, other_domain, unrelated),
        strict=True,
    )
)
if run := offer(TRIAGE, roles, TriageOptions(settings, policy), button, model=model, ready=ready):
    show_run(run)
