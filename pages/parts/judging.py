"""Choices about how the model is judged."""

from dataclasses import replace

import streamlit as st

from shiftwatch.core.cases.columns import score_columns
from shiftwatch.core.cases.image_set import ImageSet
from shiftwatch.core.cases.judging.meanings import Vocabulary
from shiftwatch.core.cases.judging.recording import recalled
from shiftwatch.core.cases.judging.task import LabelValue, Meaning, Task
from shiftwatch.core.cases.label_words import is_grade
from shiftwatch.core.checks.subgroups.result import METRIC_TITLES
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.wording import class_key, count, spoken

from .choices import pick
from .text import plain

_CLAIMS = ("sensitivity", "specificity", "accuracy")
_MOST_VALUES = 40


def _outputs(images: ImageSet, model: StoredModel | None) -> list[str]:
    return (
        [f"score_{class_key(name)}" for name in model.settings.classes]
        if model
        else score_columns(images.table)
    )


def task_choice(images: ImageSet, model: StoredModel | None, key: str, known: Task | None = None) -> Task:
    outputs = _outputs(images, model)
    evident = Vocabulary(images.table["label"], outputs, Task())
    classes, grades = evident.classes, list(filter(is_grade, evident.classes))
    if len(grades) > 2 and len(grades) > len(classes) / 2:
        titles = {grade: f"Grade {grade} and above" for grade in grades[1:]}
        titles |= {"": "No cut: judge all grades"} if len(outputs) > 1 else {}
        start = grades[len(grades) // 2]
        if known:
            start = f"{known.positive_from:g}" if known.positive_from else ""
        cut = pick("Counts as positive", titles, start, f"cut {key}")
        return Task(positive_from=int(cut) if cut else None)
    start_from = list(map(evident.key, recalled(known, images).positive)) if known else evident.positive
    chosen = st.multiselect(
        "Counts as positive",
        classes,
        [name for name in classes if name in start_from],
        spoken,
        key=f"positive {key} {model.id if model else ''}",
        placeholder="Judge all classes" if len(outputs) > 1 else "Choose labels",
    )
    return Task(chosen)


def meanings_choice(
    sets: list[ImageSet], model: StoredModel | None, task: Task, key: str, known: Task | None = None
) -> Task | None:
    """Shows each label with its meaning. Returns the task with the reviewer's corrections, once none is in doubt."""
    sets, outputs = [images for images in sets if "label" in images.table], _outputs(sets[0], model)
    readings = [Vocabulary(each.table["label"], outputs, task, sets[0].table["label"]) for each in sets]
    if len(outputs) == 1 and not readings[0].positive:
        st.info(
            "Choose which labels count as positive: those that a high score stands for.",
            icon=":material/help:",
        )
        return None
    found: dict[str, LabelValue] = {}
    for value in (value for reading in readings for value in reading.values()):
        earlier = found.get(value.name, replace(value, images=0))
        found[value.name] = replace(
            earlier, images=earlier.images + value.images, doubt=earlier.doubt or value.doubt
        )
    values = sorted(found.values(), key=lambda value: not value.doubt)
    doubts = sum(bool(value.doubt) for value in values)
    named = {
        meaning: list(getattr(task, meaning))
        for meaning in (Meaning.POSITIVE, Meaning.NEGATIVE, Meaning.UNKNOWN)
    }
    stated = {
        class_key(name): meaning
        for meaning in named
        for name in getattr(recalled(known or task, *sets), meaning)
    }
    options = list(named) if readings[0].positive else [Meaning.CLASS, Meaning.UNKNOWN]
    unanswered = max(doubts - _MOST_VALUES, 0)
    with st.expander("How the labels are read", expanded=bool(doubts)):
        for value in values[:_MOST_VALUES]:
            start = stated.get(class_key(value.name)) if known or value.doubt else None
            start = start if start in options else None if value.doubt else value.meaning
            chosen = _meaning_choice(value, options, start, f"meaning {key} {task} {value.name}")
            unanswered += chosen is None
            if chosen in named and (chosen is not value.meaning or value.doubt):
                named[chosen].append(value.name)
        if (more := len(values) - _MOST_VALUES) > 0:
            st.caption(
                f"And {more:,} rarer labels. If they are free text, give the table a column of classes."
            )
    if unanswered:
        st.info(f"Say what {count(unanswered, 'label')} above should count as.", icon=":material/help:")
        return None
    if known:  # A plan may name labels that only its batches have.
        for meaning in (Meaning.NEGATIVE, Meaning.UNKNOWN):
            named[meaning] += [name for name in getattr(recalled(known, *sets), meaning) if name not in found]
    return replace(task, **{meaning.value: names for meaning, names in named.items()})  # type: ignore[arg-type]


def _meaning_choice(
    value: LabelValue, options: list[Meaning], start: Meaning | None, key: str
) -> Meaning | None:
    name, choice = st.columns([3, 2], vertical_alignment="center")
    doubt = f" {plain(value.doubt)}." if value.doubt else ""
    name.markdown(f"**{plain(value.name)}** ({count(value.images, 'image')}){doubt}")
    return choice.radio(
        plain(f"Meaning of {value.name}"),
        options,
        options.index(start) if start else None,
        str.capitalize,
        key,
        horizontal=True,
        label_visibility="collapsed",
        persist_state="session",
    )


def threshold_choice(key: str, start: float | None = None) -> float | None:
    return st.number_input(
        "Operating point",
        value=start,
        placeholder="0.5",
        step=0.05,
        format="%g",
        key=f"{key} point",
        help="The threshold: the model calls an image positive from this score up.",
        persist_state="session",
    )


def claims_choice(
    task: Task, key: str, threshold: float | None = None, known: dict[str, float] | None = None
) -> tuple[Task, dict[str, float]]:
    first, *others = st.columns(4)
    with first:
        threshold = threshold_choice(key, threshold)
    claimed = {metric: value for metric, value in (known or {}).items() if metric not in _CLAIMS}
    for place, metric in zip(others, _CLAIMS, strict=True):
        start = 100 * known[metric] if known and metric in known else None
        title = f"Claimed {METRIC_TITLES[metric].lower()} (%)"
        if value := place.number_input(
            title, 1.0, 100.0, start, 1.0, "%g", key=f"{key} {metric}", persist_state="session"
        ):
            claimed[metric] = value / 100
    return replace(task, threshold=threshold), claimed
