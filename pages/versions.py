from dataclasses import replace
from functools import partial

import streamlit as st

from shiftwatch.core.cases.groups import groupable_columns
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.versions.audit import USUAL_SIZE, subject_of_versions
from shiftwatch.core.checks.versions.check import VERSIONS
from shiftwatch.core.checks.versions.result import VersionOptions
from shiftwatch.core.store.run import Request
from shiftwatch.core.wording import capitalised, spoken
from shiftwatch.pages.parts import choices, needs
from shiftwatch.pages.parts.audit_form import draw_form
from shiftwatch.pages.parts.checks import offer
from shiftwatch.pages.parts.judging import task_for, threshold_choice
from shiftwatch.pages.parts.runs import show_run
from shiftwatch.pages.parts.session import stored_sets, workspace

sets = needs.needs_sets(
    1, "To compare two versions of a device, add the results that each gave for the same cases."
)
places = st.columns(4)
with places[0]:
    old = choices.choose_set("reference", sets, "Old version: set")
with places[1]:
    old_model = choices.choose_model("Old version: model", key="old model", parameter="old_model")
with places[2]:
    new = choices.choose_set("deployment", sets, "New version: set")
with places[3]:
    new_model = choices.choose_model("New version: model", key="new model", parameter="new_model")
if not needs.are_ready(old, new):
    st.stop()
opened = [stored_sets().open(stored) for stored in (old, new)]
places = st.columns(4)
with places[0]:
    threshold = threshold_choice("old version", of=", old version", blank="0.5")
margin = places[1].number_input(
    "Margin (points)",
    0.0,
    49.0,
    5.0,
    1.0,
    "%g",
    key="margin",
    help="How much worse the new version may be in sensitivity or specificity. Decide before you look.",
    persist_state="session",
)
with places[2]:
    new_threshold = threshold_choice("new version", of=", new version", blank="As the old")
task = task_for(opened, old_model, f"versions {old.id}", places[3])
button, settings = st.columns([1, 7])
with settings, st.expander("Settings"):
    columns = [
        name for name in groupable_columns(*(each.by_case().table for each in opened)) if name != "version"
    ]
    attributes = st.multiselect(
        "Subgroups by",
        columns,
        columns,
        lambda name: capitalised(spoken(name)),
        **choices.kept(f"versions by {columns}"),
    )
    by_order = st.toggle(
        "The tables list the same cases in the same order, under other names",
        **choices.kept(f"order {old.id} {new.id}"),
    )
options = VersionOptions(
    replace(task or Task(), threshold=threshold),
    new_threshold,
    margin / 100,
    [[name] for name in attributes],
    old_model.id if old_model else "",
    by_order,
)


def offer_an_audit() -> None:
    request = Request(
        VERSIONS.name, {"old": old.id, "new": new.id}, options, new_model.id if new_model else ""
    )
    expander = st.expander(
        "Audit the cases on which they disagree",
        key="settle",
        on_change="rerun",
        icon=":material/fact_check:",
    )
    if expander.open:
        with expander:
            draw_form(
                (request, partial(subject_of_versions, workspace(), request, options)), usual_size=USUAL_SIZE
            )


if run := offer(VERSIONS, {"old": old, "new": new}, options, button, model=new_model, ready=task is not None):
    lacking = any(part.labelled < part.compared for part in VERSIONS.result_of(run).conditions.values())
    show_run(run, inset=offer_an_audit if lacking else None)
