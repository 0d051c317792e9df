"""A set's right and wrong answers, and what of its labels may be recorded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..images.columns import score_columns
from ..images.groups import patients_or_files
from ..images.imageset import ImageSet
from ..impact.result import LabelValue, Meaning, Task
from ..impact.task import Answers, answers_of
from ..labels import conditions_in, is_common_word
from ..privacy import WITHHELD, private_rows
from ..wording import class_key, group_name, listing
from ..workspace import is_pseudonym, pseudonyms
from .outputs import table_outputs

Names = str | int | Sequence[str | int]
"""One label, or several."""


def task_of(
    positive: Names,
    positive_from: float | None,
    threshold: float | None,
    negative: Names = (),
    unknown: Names = (),
) -> Task:
    def listed(names: Names) -> list[str]:
        return [group_name(name) for name in (names if pd.api.types.is_list_like(names) else [names])]  # type: ignore[union-attr]

    return Task(listed(positive), positive_from, threshold, listed(negative), listed(unknown))


def judged(images: ImageSet, task: Task, reference: ImageSet | None = None) -> Answers | str:
    """Its answers, or else what it lacks. Only the images that have a label need a score."""
    if not images.labelled.any():
        return "true labels"
    if not score_columns(images.table):
        return "model outputs"
    outputs = table_outputs(images, needed=images.labelled).required()
    usual = reference.table["label"] if reference and reference.labelled.any() else None
    answers = answers_of(images.table["label"], outputs, recalled(task, images, reference), usual)
    return answers if len(answers.rows) else "true labels"


def _conditions(images: ImageSet) -> pd.Series:
    """A row for each thing that a label says, under the position of its image."""
    cells = images.table.get("label", pd.Series(dtype="str")).dropna().map(group_name)
    return cells.map(conditions_in(cells.unique())).explode()


def _public_keys(images: ImageSet) -> set[str]:
    """The labels that enough patients share for them to name nobody, and the classes of the model."""
    written = _conditions(images)
    keys = written.map({name: class_key(name) for name in written.unique()})
    public = keys[~private_rows(keys, patients_or_files(images.table)[keys.index])]
    return {*public, *(name.removeprefix("score_") for name in score_columns(images.table))}


def recorded_values(images: ImageSet, answers: Answers) -> list[LabelValue]:
    """With the labels that could point at a patient pooled."""
    public, counts = _public_keys(images), Counter[tuple[str, Meaning]]()
    for value in answers.values:
        key = class_key(value.name)
        counts[value.name if key in public or is_common_word(key) else WITHHELD, value.meaning] += (
            value.images
        )
    return [LabelValue(name, number, meaning) for (name, meaning), number in counts.items()]


def description_of(images: ImageSet, answers: Answers) -> str:
    names = sorted(f"'{v.name}'" for v in recorded_values(images, answers) if v.meaning is Meaning.POSITIVE)
    if answers.positive is None:
        return answers.rule
    if not names:
        return f"No image here has a positive label. {answers.rule}"
    either = " or ".join(listing(names, most=12).rsplit(" and ", 1))
    return f"An image is positive if its label says {either}. {answers.rule}"


def _with_names(task: Task, renamed: dict[str, str]) -> Task:
    lists = {
        kind: [renamed.get(name, name) for name in getattr(task, kind)]
        for kind in ("positive", "negative", "unknown")
    }
    return replace(task, **lists)  # type: ignore[arg-type]


def for_the_record(task: Task, reference: ImageSet) -> Task:
    """With a pseudonym for each label that could point at a patient. A plan's terms can never be deleted."""
    public = _public_keys(reference)
    keys = {name: class_key(name) for name in (*task.positive, *task.negative, *task.unknown)}
    rare = {
        name: key
        for name, key in keys.items()
        if key not in public and not is_common_word(key) and not is_pseudonym(name)
    }
    return _with_names(task, dict(zip(rare, pseudonyms(list(rare.values())), strict=True)))


def recalled(task: Task, *sets: ImageSet | None) -> Task:
    """Undoes `for_the_record`, for the labels that these sets have."""
    if not any(map(is_pseudonym, (*task.positive, *task.negative, *task.unknown))):
        return task
    names = [name for images in sets if images for name in _conditions(images).unique()]
    return _with_names(task, dict(zip(pseudonyms(list(map(class_key, names))), names, strict=True)))
