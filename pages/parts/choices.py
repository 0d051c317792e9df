"""Choices that carry from screen to screen."""

from typing import Any

import streamlit as st

from shiftwatch.core.cases.cases import Cases
from shiftwatch.core.cases.columns import has_outputs
from shiftwatch.core.example.study import example_plans
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.plan import Plan

from .address import asked_for, put_in_address
from .session import stored_models, stored_sets, workspace

_HELP = {
    "reference": "The images or results that the model was validated on.",
    "deployment": "The images or results from the field.",
}


def remember(**chosen: StoredSet) -> None:
    for role, stored in chosen.items():
        _choose(role, stored.id)


def _choose(role: str, set_id: str) -> None:
    st.session_state[role] = _last_choices(workspace().actor.name)[role] = set_id


def welcome(stored: StoredSet) -> None:
    """Any set but the first is the one to test next. The example gives way, as does a reference that holds it."""
    st.session_state["newest set"], sets = stored.id, stored_sets().all()
    if len(sets) > 1:
        remember(deployment=stored)
    for role in ("reference", "preview"):
        earlier = st.session_state.get(role) or _last_choices(workspace().actor.name).get(role)
        for chosen in (each for each in sets if each.id == earlier):
            if chosen.synthetic > stored.synthetic or stored.id in stored_sets().ids_within(chosen):
                _choose(role, "")


@st.cache_resource(show_spinner=False)
def _last_choices(user: str) -> dict[str, str]:
    """What the user last picked in any tab. A reload starts a new session, which goes on from these."""
    return {}


def pick(label: str, titles: dict[str, str], start: str, key: str, explanation: str | None = None) -> str:
    """One of the keys of `titles`, beginning with `start` if it is among them."""
    index = list(titles).index(start) if start in titles else 0
    return st.selectbox(label, titles, index, titles.__getitem__, key, explanation, persist_state="session")


def carried(
    label: str, titles: dict[str, str], name: str, explanation: str | None = None, *, parameter: str = ""
) -> str:
    """A choice by ID that screens share and code may set, in `st.session_state[name]` and in the address.

    The widget has a key of its own: under a shared key, Streamlit can show a screen the first option instead.
    """
    parameter = parameter or name.replace(" ", "_")
    if (wanted := asked_for(parameter)) in titles:
        st.session_state[name] = wanted
    current = st.session_state.get(name)
    index = list(titles).index(current) if current in titles else 0
    # With its title, or a renamed option would keep its old text.
    key = f"choice of {name} {label} {current} {titles.get(current or '')}"

    last = _last_choices(workspace().actor.name)  # A callback runs before the user is known.

    def keep() -> None:
        st.session_state[name] = last[name] = st.session_state[key]

    st.selectbox(label, titles, index, titles.__getitem__, key, explanation, keep)
    put_in_address(parameter, chosen := list(titles)[index])
    return chosen


def choose_plan(plans: list[Plan]) -> str:
    """The example's plans come last."""
    examples = example_plans(workspace())
    return carried("Plan", {plan.id: plan.name for plan in sorted(plans, key=examples.__contains__)}, "plan")


def _first_choice(role: str, sets: list[StoredSet]) -> str:
    """The oldest set as the reference, unless the newest was taken from it; the newest in any other role."""
    if (last := _last_choices(workspace().actor.name).get(role)) in [stored.id for stored in sets]:
        return str(last)
    sets = [stored for stored in sets if not stored.synthetic] or sets
    if role not in ("reference", "preview"):
        return sets[-1].id
    return next(
        (stored for stored in sets if sets[-1].id not in stored_sets().ids_within(stored)), sets[0]
    ).id


def choose_set(role: str, sets: list[StoredSet], label: str = "", *, quietly: bool = False) -> StoredSet:
    """`quietly` is for a list that leaves out some sets on purpose."""
    by_id = {stored.id: stored for stored in sets}
    if (earlier := asked_for(role) or st.session_state.get(role)) not in by_id:
        st.session_state[role] = _first_choice(role, sets)
        put_in_address(role, st.session_state[role])
        # Start over, or a click that was meant for the deleted set would go to another.
        if earlier and not quietly:
            st.session_state["set deleted"] = True
            st.rerun()
    if st.session_state.pop("set deleted", False):
        st.toast("A set that was chosen here has been deleted.", icon=":material/delete:", duration="long")
    names = {stored.id: stored.name for stored in sets}
    chosen = carried(label or f"{role.capitalize()} set", names, role, _HELP.get(role))
    return by_id[chosen]


def choose_optional_set(
    role: str, sets: list[StoredSet], label: str, unless: StoredSet | None = None
) -> StoredSet | None:
    names = {"": "None"} | {stored.id: stored.name for stored in sets if stored != unless}
    st.session_state.setdefault(role, _last_choices(workspace().actor.name).get(role, ""))
    chosen = carried(label, names, role)
    return next((stored for stored in sets if stored.id == chosen), None)


def choose_model(
    label: str = "Model outputs",
    none: str = "Scores in the table",
    key: str = "model",
    parameter: str = "model",
) -> StoredModel | None:
    """Without `none`, a model must be chosen if there is one, and the newest comes first."""
    models = {stored.id: stored for stored in stored_models().all()}
    names = {"": none or "None added yet"} if none or not models else {}
    names |= {stored.id: stored.name for stored in reversed(models.values())}
    if (
        chosen := models.get(carried(label, names, key, parameter=parameter))
    ) and stored_models().is_outdated(chosen):
        st.warning("The set that this stand-in learned has changed since. Train a new one under Model.")
    return chosen


def choose_scores(cases: Cases | None) -> StoredModel | None:
    """Where the table has none, a model's are the first choice."""
    return (
        choose_model()
        if cases is None or has_outputs(cases.table)
        else choose_model(none="", key="needed model")
    )


def choose_pair(sets: list[StoredSet]) -> tuple[StoredSet, StoredSet]:
    left, right = st.columns(2)
    with left:
        reference = choose_set("reference", sets)
    with right:
        return reference, choose_set("deployment", sets)


def kept(key: str) -> dict[str, Any]:
    """Options for a widget whose value is still there when the person comes back to its screen."""
    return {"key": key, "persist_state": "session"}
