"""Choices about how the model is judged."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from core.images.columns import score_columns
from core.impact.result import METRIC_TITLES
from core.impact.task import Task, are_grades, classes_of, evident_positive
from core.wording import class_key, spoken
from core.workflows.models import StoredModel


def task_choice(table: pd.DataFrame, model: StoredModel | None, key: str) -> Task:
    outputs = (
        [f"score_{class_key(name)}" for name in model.settings.classes] if model else score_columns(table)
    )
    classes = classes_of(table["label"], outputs)
    if len(classes) > 2 and are_grades(classes):
        titles = {grade: f"Grade {grade} and above" for grade in classes[1:]}
        titles |= {"": "No cut: judge all grades"} if len(outputs) > 1 else {}
        middle = (len(classes) - 1) // 2 - 1
        cut = st.selectbox(
            "A finding is",
            titles,
            max(middle, 0),
            titles.__getitem__,
            key=f"cut {key}",
            persist_state="session",
        )
        return Task(positive_from=int(cut) if cut else None)
    evident = [name for name in [evident_positive(classes)] if name in classes]
    return Task(
        st.multiselect(
            "A finding is", classes, evident, spoken, key=f"finding {key}", placeholder="Judge all classes"
        )
    )


def claims_choice(task: Task) -> tuple[Task, dict[str, float]]:
    first, *others = st.columns(4)
    threshold = first.number_input(
        "Operating point", value=None, placeholder="0.5", step=0.05, help="A score from here up is a finding."
    )
    claimed = {}
    for place, metric in zip(others, ("sensitivity", "specificity", "accuracy"), strict=True):
        title = f"Claimed {METRIC_TITLES[metric].lower()} (%)"
        if value := place.number_input(
            title, 1.0, 100.0, None, 1.0, "%g", key=f"claim {metric}", persist_state="session"
        ):
            claimed[metric] = value / 100
    return replace(task, threshold=threshold), claimed
