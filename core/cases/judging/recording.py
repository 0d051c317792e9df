"""A set's right and wrong answers, and what of its labels may be recorded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...home import is_pseudonym
from ...wording import class_key, group_name, listing
from ..cases import Cases
from ..columns import has_outputs, score_columns
from ..groups import patients_or_cases
from ..label_additions import audit_of
from ..label_words import conditions_in, is_common_word
from ..outputs import predictions_of, table_outputs
from ..privacy import WITHHELD, private_rows
from .answers import Answers, answers_of, said_without_labels
from .flags import LabelQuestionError
from .task import LabelValue, Meaning, Task


def judged(cases: Cases, task: Task, reference: Cases | None = None) -> Answers | str:
    """Its answers, or else what it lacks."""
    if "label" not in cases.table or not cases.labelled.any():
        return "true labels"
    decisions = predictions_of(cases)
    if decisions is None and not score_columns(cases.table):
        return "model outputs"
    outputs = table_outputs(cases)
    scores = outputs.required() if outputs.advice else outputs.values
    usual = reference.table.get("label") if reference and reference.labelled.any() else None
    answers = answers_of(cases.table["label"], scores, recalled(task, cases, reference), usual, decisions)
    if not len(answers.rows):
        return "case with both a label and a result"
    chance, drawn = audit_of(cases)
    if not drawn.any():
        chance = np.where(_from_a_register(cases, answers), 1, chance)
    return replace(answers, chance_of_all=chance, drawn_of_all=drawn)


def _from_a_register(cases: Cases, answers: Answers) -> np.ndarray:
    """A mask of the cases whose label came in an import of positives alone, beside other labels for cleared cases."""
    found = np.zeros(len(cases), dtype=bool)
    if answers.positive is not None and answers.flagged is not None and "label_arrived" in cases.records:
        imports = pd.Series(answers.positive).groupby(cases.records["label_arrived"].to_numpy()[answers.rows])
        listed = (imports.transform("sum") == imports.transform("size")).to_numpy()
        found[answers.rows] = listed & (~answers.flagged & ~answers.positive).any()
    return found


def first_labelled(sets: Sequence[Cases]) -> Cases | None:
    """The set whose words for the labels count."""
    return next((each for each in sets if "label" in each.table and each.labelled.any()), None)


def said_by_the_device(
    cases: Cases, task: Task, like: Cases | None
) -> tuple[np.ndarray | None, np.ndarray, str]:
    """The scores; 1, 0 or NaN a case; and the rule in words. Of the labels of `like`, only the words count."""
    if not has_outputs(cases.table):
        raise InputError(
            f"'{cases.name}' has no scores or decisions. Map such a column of its table, or choose a model."
        )
    outputs = table_outputs(cases)
    scores, said, rule, classes = said_without_labels(
        outputs.required() if outputs.advice else outputs.values,
        predictions_of(cases),
        recalled(task, cases, like),
        like.table["label"].drop_duplicates() if like else None,
    )
    if classes is not None:
        raise LabelQuestionError(
            "The device tells several classes apart. Say which of them count as positive."
        )
    return scores, said, rule


def _named_by_labels(cases: Cases) -> pd.Series:
    """A row for each thing that a label says, under the position of its image."""
    cells = cases.table.get("label", pd.Series(dtype="str")).dropna()
    names = {cell: group_name(cell) for cell in cells.unique()}
    parts = conditions_in(list(names.values()))
    if all(len(each) == 1 for each in parts.values()):
        return cells.map(names)
    return cells.map(names).map(parts).explode()


def public_keys(cases: Cases) -> set[str]:
    """The labels that enough patients share for them to name nobody, and the classes of the model."""
    written = _named_by_labels(cases)
    keys = written.map({name: class_key(name) for name in written.unique()})
    if all(map(is_common_word, keys.unique())):
        return set(keys.unique())
    public = keys[~private_rows(keys, patients_or_cases(cases.table)[keys.index])]
    return {*public, *(name.removeprefix("score_") for name in score_columns(cases.table))}


def recorded_values(cases: Cases, answers: Answers) -> list[LabelValue]:
    """With the labels that could point at a patient pooled."""
    public, counts = public_keys(cases), Counter[tuple[str, Meaning]]()
    for value in answers.values:
        key = class_key(value.name)
        counts[value.name if key in public or is_common_word(key) else WITHHELD, value.meaning] += (
            value.images
        )
    return [LabelValue(name, number, meaning) for (name, meaning), number in counts.items()]


def description_of(cases: Cases, answers: Answers) -> str:
    names = sorted(f"'{v.name}'" for v in recorded_values(cases, answers) if v.meaning is Meaning.POSITIVE)
    if answers.positive is None:
        return answers.rule
    if not names:
        return f"No {cases.unit} here has a positive label. {answers.rule}"
    either = listing(names, most=12, last="or")
    return f"Each {cases.unit} is positive if its label says {either}. {answers.rule}"


def _with_names(task: Task, renamed: dict[str, str]) -> Task:
    lists = {
        kind: [renamed.get(name, name) for name in getattr(task, kind)]
        for kind in ("positive", "negative", "unknown")
    }
    return replace(task, **lists)  # type: ignore[arg-type]


def for_the_record(task: Task, reference: Cases) -> Task:
    """With a pseudonym for each label that could point at a patient. A plan's terms can never be deleted."""
    public = public_keys(reference)
    keys = {name: class_key(name) for name in (*task.positive, *task.negative, *task.unknown)}
    rare = {
        name: key
        for name, key in keys.items()
        if key not in public and not is_common_word(key) and not is_pseudonym(name)
    }
    return _with_names(task, dict(zip(rare, reference.home.pseudonyms(rare.values()), strict=True)))


def recalled(task: Task, cases: Cases, *others: Cases | None) -> Task:
    """Undoes `for_the_record`, for the labels that these sets have."""
    if not any(map(is_pseudonym, (*task.positive, *task.negative, *task.unknown))):
        return task
    names = [name for each in (cases, *others) if each for name in _named_by_labels(each).unique()]
    return _with_names(task, dict(zip(cases.home.pseudonyms(map(class_key, names)), names, strict=True)))
