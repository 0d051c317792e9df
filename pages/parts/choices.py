"""Choices that carry from screen to screen."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from shiftwatch.core.cases.cases import Cases
from shiftwatch.core.cases.columns import has_outputs
from shiftwatch.core.cases.preprocessing import Preprocessing
from shiftwatch.core.checks.shift.catalogue import EFFORTS
from shiftwatch.core.checks.shift.recorded import columns_in_all, counts_by_default
from shiftwatch.core.errors import DamagedError, InputError
from shiftwatch.core.example.study import example_plans
from shiftwatch.core.render.phrases import share_text
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.plan import Plan
from shiftwatch.core.surveillance.plans import list_plans
from shiftwatch.core.wording import capitalised, listing, spoken

from .address import asked_for, put_in_address
from .screens import link
from .session import server_access, stored_models, stored_sets, workspace
from .text import plain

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


def needs_sets(number: int, purpose: str) -> list[StoredSet]:
    """The workspace's sets; if they are too few, the screen ends here with a way forward."""
    sets = stored_sets().all()
    if len(sets) < number:
        st.info(plain(purpose), icon=":material/info:")
        if sets:
            link("data", "Add another set")
            link("data", "Or split this one in two", set=sets[0].id, view="Make a subset")
        else:
            link("data", "Add images or results")
            link("overview", "Or load the example study")
        st.stop()
    return sets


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


def needs_a_plan(purpose: str) -> list[Plan]:
    """As `needs_sets`."""
    if not (plans := list_plans(workspace())):
        st.info(f"{purpose} It needs a plan, which says how the device is watched.", icon=":material/info:")
        link("plans", "Make a plan")
        link("overview", "Or load the example study")
        st.stop()
    return plans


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
    return models.get(carried(label, names, key, parameter=parameter))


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


def are_ready(*sets: StoredSet | None) -> bool:
    waiting = {stored.id: stored for stored in sets if stored and stored.question}
    for stored in waiting.values():
        text = f"'{stored.name}' cannot be used until a question about its patients or its table is answered."
        st.warning(plain(text), icon=":material/help:")
        link("data", f"Answer this for {stored.name}", set=stored.id)
    return not waiting and are_unchanged(*sets)


def are_unchanged(*sets: StoredSet | None) -> bool:
    """Whether their files are still those that were read. If not, even an earlier result would mislead."""
    for stored in {root.id: root for root in map(stored_sets().root_of, filter(None, sets))}.values():
        try:
            stored_sets().check_files(stored, server_access().roots)
        except (InputError, DamagedError) as error:
            st.warning(plain(error), icon=":material/warning:")
            link("data", "Add it again", set=stored.id)
            return False
    return True


def have_images(*sets: StoredSet | None) -> bool:
    if tables := list(
        dict.fromkeys(f"'{stored.name}'" for stored in sets if stored and not stored.has_images)
    ):
        verb = "is a table" if len(tables) == 1 else "are tables"
        st.info(plain(f"This needs images, and {listing(tables)} {verb} of results."), icon=":material/info:")
        link("data", "Add a set with images")
    return not tables


def attributes_choice(
    sets: Sequence[Cases], key: str, known: Sequence[str] | None = None
) -> tuple[str, ...] | None:
    """None while it is left as it was offered, so that the choice stays the usual one."""
    columns = columns_in_all([each.table for each in (sets[0], sets[-1])])
    usual = list(filter(counts_by_default, columns))
    chosen = st.multiselect(
        "Columns that count",
        columns,
        usual if known is None else [name for name in known if name in columns],
        lambda name: capitalised(spoken(name)),
        key=f"counted {key} {columns}",
        placeholder="None" if columns else "The sets share none",
        persist_state="session",
        help="A change in the mix of these is a shift. Leave out any that differ by design, such as a batch number.",
    )
    return None if chosen == usual else tuple(chosen)


def are_labelled(*sets: StoredSet) -> bool:
    lacking = [stored for stored in sets if not stored_sets().open(stored).labelled.any()]
    for stored in lacking:
        st.info(plain(f"This needs true labels, and '{stored.name}' has none."), icon=":material/info:")
        link("data", "Add a table of labels", set=stored.id, view="Add labels")
        link(
            "data",
            "Or choose its label column",
            set=stored.parent or stored.id,
            view="Patients and columns",
        )
    return not lacking


def are_distinct(reference: StoredSet, deployment: StoredSet) -> bool:
    if same := deployment.id in stored_sets().ids_within(reference):
        text = (
            f"All of '{deployment.name}' is also in '{reference.name}'. Choose two sets that do not overlap."
        )
        st.info(plain(text), icon=":material/info:")
        link("data", "Split a set in two", set=reference.id, view="Make a subset")
    return not same


def preprocessing_choice(key: str = "preprocessing", known: Preprocessing | None = None) -> dict[str, Any]:
    """As the fields of any settings that inherit them."""
    crop = st.toggle(
        "Crop fundus photographs to their circle",
        (known or Preprocessing()).crop,
        key=f"{key} crop",
        persist_state="session",
        help="Removes the black margins from every image, so that margins alone do not count as a change.",
    )
    return vars(Preprocessing(crop=crop))


def effort_choice(
    key: str = "effort", known: str | None = None, usual: str = "Thorough only on a GPU"
) -> str | None:
    titles = {"": usual} | {name: capitalised(name) for name in EFFORTS}
    explanation = " ".join(f"{capitalised(name)}: {text}" for name, text in EFFORTS.items())
    return pick("Effort", titles, known or "", key, explanation) or None


def seed_choice() -> int:
    return st.number_input(
        "Seed",
        0,
        2**32 - 1,
        key="seed",
        persist_state="session",
        help="The same seed gives the same numbers.",
    )


def alpha_choice() -> float:
    rates = (0.05, 0.01, 0.005, 0.1)
    return st.selectbox(
        "False-alarm rate", rates, format_func=share_text, key="alpha", persist_state="session"
    )


def network_choice(place: DeltaGenerator, networks: dict[str, str], key: str) -> str | None:
    titles = {"": "A small network on the measured features (seconds)"} | {
        name: f"{title}, end to end (slow without a GPU)" for name, title in networks.items()
    }
    with place:
        return pick("What to train", titles, "", f"network for {key}") or None


def kept(key: str) -> dict[str, Any]:
    """Options for a widget whose value is still there when the person comes back to its screen."""
    return {"key": key, "persist_state": "session"}
