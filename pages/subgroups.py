import streamlit as st

from shiftwatch.core.cases.columns import has_outputs
from shiftwatch.core.cases.groups import groupable_columns
from shiftwatch.core.cases.judging.conditions import chosen_conditions
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.subgroups.check import SUBGROUPS
from shiftwatch.core.checks.subgroups.result import SubgroupOptions
from shiftwatch.core.wording import capitalised, spoken
from shiftwatch.pages.parts import choices, needs
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.judging import claims_choice, judging_choices
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import stored_sets

sets = needs.needs_sets(1, "Subgroup performance needs a set with true labels.")
left, middle, right = st.columns(3)
with left:
    reference = choices.choose_set("reference", sets)
with middle:
    deployment = choices.choose_optional_set(
        "deployment", sets, "Deployment set (optional)", unless=reference
    )
if not (needs.are_ready(reference, deployment) and needs.are_labelled(reference)):
    st.stop()
opened = [stored_sets().open(stored) for stored in (reference, deployment) if stored]
table = opened[0].table
with right:
    model = choices.choose_scores(opened[0])
if not (model or has_outputs(table)):
    st.info(
        "This needs the model's scores or decisions, and the reference's table has none.",
        icon=":material/info:",
    )
    link("model", "Add the model's weights, or train a stand-in")
    link(
        "data",
        "Or choose the table's score column",
        set=reference.parent or reference.id,
        view="Patients and columns",
    )
    st.stop()

left, right = st.columns([2, 1])
columns = groupable_columns(*(each.by_case().table for each in opened))
attributes = left.multiselect(
    "Subgroups by",
    columns,
    columns,
    lambda name: capitalised(spoken(name)),
    **choices.kept(f"by {reference.id} {columns}"),
)
settled = judging_choices(opened, model, reference.id, right)
conditions = chosen_conditions(opened[0], settled) if settled and not model else []
button, options = st.columns([1, 7])
with options, st.expander("Settings"):
    crossed = st.toggle(
        "Combine the first two, such as women over 70",
        disabled=len(attributes) < 2,
        **choices.kept("crossed"),
    )
    task, claimed = claims_choice(settled or Task(), "claim", conditions)
groupings = [attributes[:2]] if crossed and len(attributes) > 1 else [[name] for name in attributes]
roles, chosen = {"reference": reference, "deployment": deployment}, SubgroupOptions(groupings, task, claimed)
if run := offer(SUBGROUPS, roles, chosen, button, model=model, ready=settled is not None):
    show_run(run)
