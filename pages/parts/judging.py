"""Choices about how the model is judged."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from core.images.columns import score_columns
from core.impact.result import METRIC_TITLES, Task
from core.impact.task import are_grades, classes_of, evident_positive
from core.wording import class_key, spoken
from core.workflows.models import StoredModel

from .choices import pick

_CLAIMS = ("sensitivity", "specificity", "accuracy")


def task_choice(table: pd.DataFrame, model: StoredModel | None, key: str, known: Task | None = None) -> Task:
    outputs = (
        [f"score_{class_key(name)}" for name in model.settings.classes] if model else score_columns(table)
    )
    classes = classes_of(table["label"], outputs)
    if len(classes) > 2 and are_grades(classes):
        titles = {grade: f"Grade {grade} and above" for grade in classes[1:]}
        titles |= {"": "No cut: judge all grades"} if len(outputs) > 1 else {}
        start = (
            classes[len(classes) // 2]
            if known is None
            else f"{known.positive_from:g}"
            if known.positive_from
            else ""
        )
        cut = pick("Counts as positive", titles, start, f"cut {key}")
        return Task(positive_from=int(cut) if cut else None)
    start_from = [
        name for name in (known.positive if known else [evident_positive(classes)]) if name in classes
    ]
    return Task(
        st.multiselect(
            "Counts as positive",
            classes,
            start_from,
            spoken,
            key=f"positive {key}",
            placeholder="Judge all classes",
        )
    )


def claims_choice(
    task: Task, key: str, threshold: float | None = None, known: dict[str, float] | None = None
) -> tuple[Task, dict[str, float]]:
    first, *others = st.columns(4)
    threshold = first.number_input(
        "Operating point",
        value=threshold,
        placeholder="0.5",
        step=0.05,
        key=f"{key} point",
        help="The model calls an image positive from this score up.",
    )
    claimed = {metric: value for metric, value in (known or {}).items() if metric not in _CLAIMS}
    for place, metric in zip(others, _CLAIMS, strict=True):
        start = 100 * known[metric] if known and metric in known else None
        title = f"Claimed {METRIC_TITLES[metric].lower()} (%)"
        if value := place.number_input(
            title, 1.0, 100.0, start, 1.0, "%g", key=f"{key} {metric}", persist_state="session"
        ):
            claimed[metric] = value / 100
    return replace(task, threshold=threshold), claimed
