"""Settings that several screens offer."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from shiftwatch.core.cases.cases import Cases
from shiftwatch.core.cases.preprocessing import Preprocessing
from shiftwatch.core.checks.shift.catalogue import EFFORTS
from shiftwatch.core.checks.shift.recorded import columns_in_all, counts_by_default
from shiftwatch.core.render.phrases import share_text
from shiftwatch.core.wording import capitalised, spoken

from .choices import pick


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
