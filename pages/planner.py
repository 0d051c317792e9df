from typing import Any

import streamlit as st

from shiftwatch.core.cases.groups import groupable_columns, groups_of, private_groups
from shiftwatch.core.cases.pixels.corruptions import KINDS, corruptions_of
from shiftwatch.core.checks.sample_size.check import SAMPLE_SIZE
from shiftwatch.core.checks.sample_size.result import OTHER_ROLE, PlannedShift, SampleSizeOptions
from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.wording import capitalised, spoken
from shiftwatch.pages.parts import choices, needs, setting_choices
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.choices import kept
from shiftwatch.pages.parts.corruptions import kind_title, levels_choice, previews
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.session import stored_sets

SUBGROUP, CORRUPTION, OTHER = "More of a subgroup", "Corrupted images", "Another set mixed in"


def share_choice(start: int, of: str, label: str = "Share of the patients") -> dict[str, Any]:
    return {"shares": [st.slider(label, 5, 100, start, 5, "%d%%", **kept(f"planned share of {of}")) / 100]}


def subgroup_choice(stored: StoredSet) -> dict[str, Any] | None:
    images = stored_sets().open(stored)
    table = images.table
    if not (columns := groupable_columns(table) + (["label"] if images.labelled.any() else [])):
        st.info("This reference has no attributes. Choose another kind of shift.", icon=":material/info:")
        return None
    first, second, third, fourth = st.columns(4)
    column = first.selectbox(
        "Attribute",
        columns,
        columns.index("quality") if "quality" in columns else 0,
        lambda name: capitalised(spoken(name)),
        **kept(f"planned attribute {stored.id}"),
    )
    groups = list(groups_of(table[column])[~private_groups(table, column)].dropna().sort_values().unique())
    wanted = second.multiselect("Groups", groups, groups[-1:], **kept(f"planned groups {stored.id} {column}"))
    if (
        third.selectbox("How much more", ("To a share", "By a factor"), **kept("planned strength"))
        == "By a factor"
    ):
        strength = {
            "factors": fourth.multiselect("Factors", (1, 5, 10, 100), (5, 10, 100), **kept("planned factors"))
        }
    else:
        with fourth:
            usual = images.share_of_patients({column: wanted})
            strength = share_choice(
                min(5 * round(20 * usual + 7), 100),
                f"{stored.id} {column} {wanted}",
                f"Share of the patients (now {usual:.0%})",
            )
    return {"subgroup": {column: wanted}, **strength} if wanted else None


def corruption_choice(stored: StoredSet) -> dict[str, Any]:
    first, second, third, fourth = st.columns(4)
    kind = first.selectbox("Corruption", KINDS, format_func=kind_title, **kept("planned corruption"))
    with second:
        corruption = levels_choice(kind, "planner", corruptions_of([kind])[:1])[0]
    with fourth:
        previews(stored, [corruption], 2)
    with third:
        return {"corruption": corruption, **share_choice(30, CORRUPTION)}


sets = needs.needs_sets(1, "The planner simulates shifts from your reference, so it needs one.")
left, right = st.columns(2)
with left:
    reference = choices.choose_set("reference", sets)
kind = right.segmented_control(
    "The shift to detect",
    (SUBGROUP, CORRUPTION, OTHER),
    default=SUBGROUP,
    required=True,
    **kept("planned shift"),
)
if not (needs.have_images(reference) and needs.are_ready(reference)):
    st.stop()
other, shift = None, None
if kind == OTHER:
    left, right = st.columns(2)
    with left:
        other = choices.choose_set("deployment", sets, "The other set")
    with right:
        shift = share_choice(20, OTHER) if needs.have_images(other) and needs.are_ready(other) else None
else:
    shift = subgroup_choice(reference) if kind == SUBGROUP else corruption_choice(reference)
button, options = st.columns([1, 7])
with options, st.expander("Settings"):
    left, right = st.columns(2)
    with left:
        methods = st.multiselect(
            "Tests", METHODS, ["auto"], lambda name: METHODS[name].short_title, **kept("planned tests")
        )
        alpha, seed = setting_choices.alpha_choice(), setting_choices.seed_choice()
    with right:
        repeats = st.number_input(
            "Simulated tests for each point", 10, 2000, 60, 10, **kept("planned repeats")
        )
        effort = setting_choices.effort_choice() if "auto" in methods else None
        model, preprocessing = choices.choose_model(), setting_choices.preprocessing_choice()
tests = [
    Settings(method, alpha, seed, effort=effort if method == "auto" else None, **preprocessing)
    for method in methods or ["auto"]
]
chosen = SampleSizeOptions(PlannedShift(**shift or {}), tests, repeats=repeats)
roles = {"reference": reference, OTHER_ROLE: other}
if run := offer(SAMPLE_SIZE, roles, chosen, button, model=model, ready=bool(shift and methods)):
    show_run(run)
