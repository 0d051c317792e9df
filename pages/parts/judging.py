"""Choices about how the model is judged."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from shiftwatch.core.cases.cases import Cases
from shiftwatch.core.cases.columns import score_columns
from shiftwatch.core.cases.judging.answers import vocabulary_of
from shiftwatch.core.cases.judging.conditions import conditions_of, for_condition
from shiftwatch.core.cases.judging.meanings import Vocabulary
from shiftwatch.core.cases.judging.recording import recalled
from shiftwatch.core.cases.judging.task import LabelValue, Meaning, Task
from shiftwatch.core.cases.label_words import is_grade
from shiftwatch.core.cases.outputs import predictions_of
from shiftwatch.core.checks.subgroups.result import METRIC_TITLES
from shiftwatch.core.store.models import StoredModel
from shiftwatch.core.surveillance.terms import Terms
from shiftwatch.core.wording import capitalised, class_key, count, spoken

from .choices import pick
from .text import plain

_CLAIMS = ("sensitivity", "specificity", "accuracy")
_MOST_VALUES = 40


def _vocabulary(
    cases: Cases, model: StoredModel | None, task: Task, reference: Cases | None = None
) -> Vocabulary:
    outputs = (
        [f"score_{class_key(name)}" for name in model.settings.classes]
        if model
        else score_columns(cases.table)
    )
    usual, decisions = (
        reference.table["label"] if reference else None,
        None if model else predictions_of(cases),
    )
    return vocabulary_of(cases.table["label"], outputs, task, usual, decisions)


def judging_choices(
    sets: Sequence[Cases],
    model: StoredModel | None,
    key: str,
    place: DeltaGenerator,
    known: Task | None = None,
) -> Task | None:
    """What counts as positive, in `place`, and then how each label is read. None while a question is open."""
    sets = [cases.by_case() for cases in sets]
    if model or not (conditions := conditions_of(sets[0])):
        if "label" not in sets[0].table:
            st.info(
                "A model gives one answer, and this set has a label for each of several conditions.",
                icon=":material/info:",
            )
            return None
        with place:
            task = task_choice(sets[0], model, key, known)
        return meanings_choice(sets, model, task, key, known)
    start = [name for name in conditions if known and name in known.conditions]
    chosen = place.multiselect(
        "Conditions",
        conditions,
        start,
        lambda name: capitalised(spoken(name)),
        key=f"conditions {key}",
        placeholder=f"All {len(conditions)}",
        persist_state="session",
    )
    task = Task(
        conditions=chosen, negative=known.negative if known else [], unknown=known.unknown if known else []
    )
    # The labels of one condition are shown: the first that has a question, if any has.
    views = [
        [for_condition(cases, name, Task(), conditions) for cases in sets] for name in chosen or conditions
    ]
    views = [own for own in views if "label" in own[0][0].table]

    def has_doubt(own: list[tuple[Cases, Task]]) -> bool:
        labelled = [(cases, each) for cases, each in own if "label" in cases.table]
        return any(
            v.doubt for cases, each in labelled for v in _vocabulary(cases, None, each, own[0][0]).values()
        )

    if not views:
        return task
    shown = next(filter(has_doubt, views), views[0])
    base = shown[0][1]
    settled = meanings_choice([cases for cases, _ in shown], None, base, key, None, alone=len(views) == 1)
    if settled is None:
        return None
    negative = [name for name in settled.negative if name not in base.negative]
    positive = settled.positive if settled.positive != base.positive else []
    return replace(
        task,
        positive=positive,
        negative=[*task.negative, *negative],
        unknown=[*task.unknown, *settled.unknown],
    )


def task_for(
    sets: Sequence[Cases], model: StoredModel | None, key: str, place: DeltaGenerator, *, one: bool = False
) -> Task | None:
    """As `judging_choices`, for sets that may have no labels yet. With `one`, for a single condition."""
    labelled = [cases for cases in sets if cases.labelled.any()]
    conditions = [] if model else conditions_of((labelled or sets)[0].by_case())
    if conditions and (one or not labelled):
        titles = {name: capitalised(spoken(name)) for name in conditions}
        with place:
            return Task(conditions=[pick("Condition", titles, "", f"condition {key}")])
    if labelled:
        return judging_choices(labelled, model, key, place)
    outputs = model.settings.classes if model else [name[6:] for name in score_columns(sets[-1].table)]
    if len(outputs) < 2:
        return Task()
    chosen = place.multiselect(
        "Counts as positive",
        outputs,
        format_func=spoken,
        key=f"positive outputs {key}",
        persist_state="session",
    )
    return Task(chosen) if chosen else None


def task_choice(images: Cases, model: StoredModel | None, key: str, known: Task | None = None) -> Task:
    evident = _vocabulary(images, model, Task())
    outputs = evident.scored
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
        persist_state="session",
    )
    return Task(chosen)


def meanings_choice(
    sets: list[Cases],
    model: StoredModel | None,
    task: Task,
    key: str,
    known: Task | None = None,
    *,
    alone: bool = True,
) -> Task | None:
    """Shows each label with its meaning. Returns the task with the reviewer's corrections, once none is in doubt.

    Unless the condition is judged `alone`, no further label can be made positive: it would be so for all.
    """
    sets = [images for images in sets if "label" in images.table]
    readings = [_vocabulary(each, model, task, sets[0]) for each in sets]
    if len(readings[0].scored) == 1 and not readings[0].positive:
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
    with st.expander(
        "How the labels are read" if alone else "How the labels are read, for one of the conditions",
        expanded=bool(doubts),
    ):
        for value in values[:_MOST_VALUES]:
            start = stated.get(class_key(value.name)) if known or value.doubt else None
            start = start if start in options else None if value.doubt else value.meaning
            own = options if alone or value.meaning is Meaning.POSITIVE else options[1:]
            chosen = _meaning_choice(value, own, start, f"meaning {key} {task} {value.name}", sets[0].unit)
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
    value: LabelValue, options: list[Meaning], start: Meaning | None, key: str, unit: str
) -> Meaning | None:
    name, choice = st.columns([3, 2], vertical_alignment="center")
    doubt = f" {plain(value.doubt)}." if value.doubt else ""
    name.markdown(f"**{plain(value.name)}** ({count(value.images, unit)}){doubt}")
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


def threshold_choice(key: str, start: float | None = None, of: str = "", blank: str = "") -> float | None:
    return st.number_input(
        plain(f"Operating point{of}"),
        value=start,
        placeholder=blank or ("As above" if of else "0.5"),
        step=0.05,
        format="%g",
        key=f"{key} point",
        help="The threshold: the model calls a case positive from this score up, unless it gave a decision.",
        persist_state="session",
    )


def claims_choice(
    task: Task, key: str, conditions: Sequence[str] = (), known: Terms | None = None
) -> tuple[Task, dict[str, float]]:
    """The operating point and the claims: once for all, and once for each of several conditions."""
    earlier, thresholds = known.claimed if known else {}, {}
    points = {"": known.task.threshold, **known.task.thresholds} if known else {}
    claimed = {name: value for name, value in earlier.items() if name.rpartition(":")[2] not in _CLAIMS}
    for condition in ["", *conditions] if len(conditions) > 1 else [""]:
        first, *others = st.columns(4)
        of, prefix = (f", {spoken(condition)}", f"{condition}:") if condition else ("", "")
        with first:
            thresholds[condition] = threshold_choice(f"{key}{of}", points.get(condition), of)
        for place, metric in zip(others, _CLAIMS, strict=True):
            start = 100 * earlier[prefix + metric] if prefix + metric in earlier else None
            title = plain(f"Claimed {METRIC_TITLES[metric].lower()}{of} (%)")
            own = f"{key} {prefix}{metric}"
            if value := place.number_input(
                title, 1.0, 100.0, start, 1.0, "%g", key=own, persist_state="session"
            ):
                claimed[prefix + metric] = value / 100
    usual, own_points = (
        thresholds.pop(""),
        {name: value for name, value in thresholds.items() if name and value is not None},
    )
    return replace(task, threshold=usual, thresholds=own_points), claimed
