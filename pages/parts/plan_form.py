"""The form that fixes a plan, or a new version of one."""

from typing import Any

import streamlit as st

from shiftwatch.core.cases.columns import has_outputs
from shiftwatch.core.cases.groups import groupable_columns
from shiftwatch.core.cases.judging.conditions import chosen_conditions
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.plan import Plan
from shiftwatch.core.surveillance.plans import list_plans, save_plan
from shiftwatch.core.surveillance.terms import MOST_BASELINE_BATCHES, Device, Terms
from shiftwatch.core.wording import capitalised, spoken

from . import choices, needs, setting_choices
from .judging import claims_choice, judging_choices
from .session import stored_models, stored_sets, workspace
from .text import plain

_DEVICE = {
    "manufacturer": "Manufacturer",
    "name": "Device name",
    "model_version": "Model version",
    "identifier": "Identifier, such as the UDI",
}


def plan_form(sets: list[StoredSet], current: Plan | None) -> Plan | None:
    """Starts from the current version. Returns the plan once it is saved."""
    known = current.terms if current else Terms(Device(), st.session_state.get("reference", ""))
    key = f"plan {current.id} {current.version}" if current else f"new plan {len(list_plans(workspace()))}"
    left, right = st.columns([1, 3])
    name = left.text_input(
        "Name of the plan", current.name if current else "", **choices.kept(f"{key} title")
    )
    purpose = right.text_input("Intended purpose", known.device.purpose, **choices.kept(f"{key} purpose"))
    device = {
        field: place.text_input(title, getattr(known.device, field), **choices.kept(f"{key} {field}"))
        for place, (field, title) in zip(st.columns(4), _DEVICE.items(), strict=True)
    }
    first, second, beside, third = st.columns([3, 2, 2, 2])
    by_id, models = (
        {stored.id: stored for stored in sorted(sets, key=lambda each: each.synthetic)},
        {stored.id: stored for stored in stored_models().all()},
    )
    with first:
        titles = {i: s.name for i, s in by_id.items()} | {"": "None: the first batches are the baseline"}
        start = known.reference if current or known.reference else next(iter(titles))
        reference = by_id.get(choices.pick("Reference set", titles, start, f"{key} set"))
    with second:
        method = choices.pick(
            "Test of images",
            {name: each.short_title for name, each in METHODS.items()},
            known.method,
            f"{key} test",
        )
    with beside:
        before = known.effort if current and known.method == "auto" else None
        effort = (
            setting_choices.effort_choice(f"{key} effort", before, "Thorough, if installed")
            if method == "auto"
            else None
        )
    with third:
        model = choices.pick(
            "Model outputs",
            {"": "Scores in the table"} | {i: m.name for i, m in models.items()},
            known.model,
            f"{key} model",
        )
    # Without a reference, the newest set shows what the batches will look like.
    if not (sample := reference or next(reversed(sets), None)) or not needs.are_ready(sample):
        return None
    images = stored_sets().open(sample)
    table = images.table
    if not (model or has_outputs(table)):
        st.caption(
            plain(
                f"'{sample.name}' has no scores or decisions. Without a model, results and performance stay grey."
            )
        )
    first, second, third, fourth = st.columns(4)
    budget = first.number_input(
        "False-alarm budget (%)",
        0.5,
        25.0,
        100 * known.alpha,
        0.5,
        "%g",
        **choices.kept(f"{key} budget"),
        help="The chance of any false alarm in that many batches, if nothing has changed.",
    )
    horizon = second.number_input(
        "Over how many batches",
        1,
        100,
        known.horizon,
        **choices.kept(f"{key} horizon"),
        help="The plan's horizon: 12 for a year of months.",
    )
    days = third.number_input(
        "Days between batches", 1, 366, known.days_between_batches, **choices.kept(f"{key} days")
    )
    task, claimed = Task(), dict[str, float]()
    settled: Task | None = task
    if images.labelled.any() and (model or has_outputs(table)):
        own, earlier = f"{key} {sample.id}", known.task if current else None
        settled = judging_choices([images], models.get(model), own, fourth, earlier)
    if model or has_outputs(table):
        conditions = chosen_conditions(images, settled) if settled and not model else []
        task, claimed = claims_choice(settled or task, key, conditions, known)
    attributes = setting_choices.attributes_choice([images], f"{key} {sample.id}", known.attributes)
    columns = list(
        dict.fromkeys([*groupable_columns(table), *(name for name in known.subgroups if name in table)])
    )
    watched = [name for name in known.subgroups if name in columns] if current else columns[:4]
    subgroups = st.multiselect(
        "Subgroups to watch",
        columns,
        watched,
        lambda name: capitalised(spoken(name)),
        **choices.kept(f"{key} {sample.id} groups"),
    )
    watching = _watching_choices(
        known, columns, f"{key} {sample.id} {bool(reference)}", has_reference=bool(reference)
    )
    preprocessing = setting_choices.preprocessing_choice(key, known) if sample.has_images else {}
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
        reference.id if reference else "",
        method=method,
        effort=effort,
        alpha=budget / 100,
        horizon=horizon,
        days_between_batches=days,
        seed=known.seed,
        model=model,
        task=task,
        claimed=claimed,
        subgroups=subgroups,
        attributes=attributes,
        **watching,
        **preprocessing,
    )
    return save_plan(workspace(), name, terms, reason=reason, after=current)


def _watching_choices(known: Terms, columns: list[str], key: str, *, has_reference: bool) -> dict[str, Any]:
    first, second, third, fourth, fifth = st.columns(5)
    least, sites = int(not has_reference), list(dict.fromkeys([known.site, "site", *columns]))
    versions = fourth.text_input(
        "Other versions",
        ", ".join(known.other_versions),
        **choices.kept(f"{key} versions"),
        help="That may run too, with commas between.",
    )
    return {
        "baseline_batches": first.number_input(
            "Batches as baseline",
            least,
            MOST_BASELINE_BATCHES,
            known.baseline_batches or 3 * least,
            **choices.kept(f"{key} baseline"),
            help="The first ones from the field take the reference's place as what is normal. Use it if the reference "
            "has more disease than your patients, or comes from elsewhere.",
        ),
        "tolerance": second.number_input(
            "Tolerance",
            1.0,
            10.0,
            known.tolerance,
            0.05,
            **choices.kept(f"{key} tolerance"),
            help="A factor on the odds. At 1.25, a flagged share of 20% may lie from 17% to 24% without an alarm.",
        ),
        "site": third.selectbox(
            "Column of sites",
            sites,
            0,
            lambda name: capitalised(spoken(name)),
            **choices.kept(f"{key} sites"),
        ),
        "other_versions": [each.strip() for each in versions.split(",") if each.strip()],
        "incident_rate": fifth.number_input(
            "Incidents per 1,000",
            0.001,
            1000.0,
            known.incident_rate,
            format="%g",
            **choices.kept(f"{key} incidents"),
            help="How many complaints and missed cases you expect for each 1,000 cases. Optional.",
        ),
    }
