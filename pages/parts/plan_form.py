"""The form that fixes a plan, or a new version of one."""

import streamlit as st

from shiftwatch.core.cases.columns import has_outputs
from shiftwatch.core.cases.groups import groupable_columns
from shiftwatch.core.cases.judging.conditions import chosen_conditions
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.plan import Device, Plan, Terms
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.wording import capitalised, spoken

from . import choices
from .judging import claims_choice, judging_choices
from .session import stored_models, stored_sets, workspace

_DEVICE = {
    "manufacturer": "Manufacturer",
    "name": "Device name",
    "model_version": "Model version",
    "identifier": "Identifier, such as the UDI",
}


def plan_form(sets: list[StoredSet], current: Plan | None) -> Plan | None:
    """Starts from the current version. Returns the plan once it is saved."""
    known = (
        current.terms if current else Terms(Device("", "", "", "", ""), st.session_state.get("reference", ""))
    )
    key = f"plan {current.id} {current.version}" if current else "new plan"
    left, right = st.columns([1, 3])
    name = left.text_input("Name of the plan", current.name if current else "", key=f"{key} title")
    purpose = right.text_input("Intended purpose", known.device.purpose, key=f"{key} purpose")
    device = {
        field: place.text_input(title, getattr(known.device, field), key=f"{key} {field}")
        for place, (field, title) in zip(st.columns(4), _DEVICE.items(), strict=True)
    }
    first, second, third = st.columns([2, 1, 1])
    by_id, models = (
        {stored.id: stored for stored in sets},
        {stored.id: stored for stored in stored_models().all()},
    )
    with first:
        reference = by_id[
            choices.pick(
                "Reference set", {i: s.name for i, s in by_id.items()}, known.reference, f"{key} set"
            )
        ]
    with second:
        method = choices.pick(
            "Test", {name: each.short_title for name, each in METHODS.items()}, known.method, f"{key} test"
        )
    with third:
        model = choices.pick(
            "Model outputs",
            {"": "Scores in the table"} | {i: m.name for i, m in models.items()},
            known.model,
            f"{key} model",
        )
    if not choices.are_ready(reference):
        return None
    images = stored_sets().open(reference)
    table = images.table
    if not (model or has_outputs(table)):
        st.caption(
            "This reference's table has no scores. Unless you choose a model, the plan watches the images but "
            "not the model's performance."
        )
    first, second, third, fourth = st.columns(4)
    budget = first.number_input(
        "False-alarm budget (%)",
        0.5,
        25.0,
        100 * known.alpha,
        0.5,
        "%g",
        key=f"{key} budget",
        help="The chance of any false alarm in that many batches, if nothing has changed.",
    )
    horizon = second.number_input(
        "Over how many batches",
        1,
        100,
        known.horizon,
        key=f"{key} horizon",
        help="The plan's horizon: 12 for a year of months.",
    )
    days = third.number_input("Days between batches", 1, 366, known.days_between_batches, key=f"{key} days")
    task, claimed = Task(), dict[str, float]()
    settled: Task | None = task
    if images.labelled.any() and (model or has_outputs(table)):
        own, earlier = f"{key} {reference.id}", known.task if current else None
        settled = judging_choices([images], models.get(model), own, fourth, earlier)
    if model or has_outputs(table):
        conditions = chosen_conditions(images, settled) if settled and not model else []
        task, claimed = claims_choice(settled or task, key, conditions, known)
    attributes = choices.attributes_choice([images], f"{key} {reference.id}", known.attributes)
    columns = list(
        dict.fromkeys([*groupable_columns(table), *(name for name in known.subgroups if name in table)])
    )
    watched = [name for name in known.subgroups if name in columns] if current else columns[:4]
    subgroups = st.multiselect(
        "Subgroups to watch",
        columns,
        watched,
        lambda name: capitalised(spoken(name)),
        key=f"{key} {reference.id} groups",
    )
    preprocessing = choices.preprocessing_choice(key, known) if reference.has_images else {}
    reason = st.text_input("Reason for the new version", key=f"{key} reason") if current else ""
    st.caption(
        "A plan cannot be edited afterwards. A change is a new version, in which the evidence starts afresh."
    )
    if not st.button(
        "Save the new version" if current else "Save the plan",
        type="primary",
        key=f"{key} save",
        disabled=settled is None,
    ):
        return None
    terms = Terms(
        Device(purpose=purpose, **device),
        reference.id,
        method=method,
        alpha=budget / 100,
        horizon=horizon,
        days_between_batches=days,
        seed=known.seed,
        model=model,
        task=task,
        claimed=claimed,
        subgroups=subgroups,
        attributes=attributes,
        **preprocessing,
    )
    return save_plan(workspace(), name, terms, reason=reason, after=current)
