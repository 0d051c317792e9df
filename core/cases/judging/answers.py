"""From labels and model outputs to right and wrong answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...wording import count, listing, spoken
from ..label_words import is_grade
from ..scores import best_threshold
from .flags import LabelQuestionError, answers_given, flags, predicted_classes
from .meanings import Vocabulary
from .task import LabelValue, Meaning, Task

_OF_LABELLED_CASES = ("truth", "predicted", "positive", "flagged", "scores")
_OF_ALL_CASES = ("said_of_all", "chance_of_all", "drawn_of_all")


@dataclass(frozen=True)
class Answers:
    """A row for each case that has both a label and a result."""

    truth: np.ndarray
    """Class names."""
    predicted: np.ndarray | None = None
    """The model's class, where it tells them all apart."""
    positive: np.ndarray | None = None
    flagged: np.ndarray | None = None
    """Whether the model calls it positive."""
    scores: np.ndarray | None = None
    """Higher means positive. NaN for a decision without a score."""
    rule: str = ""
    """How the model's answer was read from its outputs, in a sentence."""
    classes: Sequence[str] = ()
    values: Sequence[LabelValue] = ()
    rows: np.ndarray = field(default_factory=lambda: np.arange(0))
    """Their positions among the rows that were given."""
    said_of_all: np.ndarray = field(default_factory=lambda: np.arange(0))
    """For all rows that were given, labelled or not: 1 if flagged, otherwise 0, and NaN without a result."""
    chance_of_all: np.ndarray = field(default_factory=lambda: np.arange(0))
    """Of being labelled, where an audit drew from these cases; otherwise NaN."""
    drawn_of_all: np.ndarray = field(default_factory=lambda: np.arange(0))
    """Whether an audit drew it."""
    positives_without_result: int = 0

    @property
    def correct(self) -> np.ndarray:
        return self.truth == self.predicted if self.flagged is None else self.flagged == self.positive

    @property
    def truth_of_all(self) -> np.ndarray:
        """For a yes-or-no task and all rows that were given: 1 if positive, 0 if negative, and otherwise NaN."""
        assert self.positive is not None
        truth = np.full(len(self.said_of_all), np.nan)
        truth[self.rows] = self.positive
        return truth

    def among(self, chosen: np.ndarray) -> "Answers":
        """Of the cases in this mask, which is over all that were given."""
        labelled = chosen[self.rows]
        own = {name: getattr(self, name)[chosen] for name in _OF_ALL_CASES}
        return replace(_taken(self, labelled), **own, rows=np.cumsum(chosen)[self.rows[labelled]] - 1)


def _taken(answers: Answers, rows: np.ndarray) -> Answers:
    parts = {name: getattr(answers, name) for name in _OF_LABELLED_CASES}
    return replace(answers, **{name: part[rows] for name, part in parts.items() if part is not None})


def _labelled_only(answers: Answers, known: np.ndarray, said: np.ndarray) -> Answers:
    """From arrays over all cases. None counts as drawn by an audit."""
    rows = np.flatnonzero(known & ~np.isnan(said))
    return replace(
        _taken(answers, rows),
        rows=rows,
        said_of_all=said,
        chance_of_all=np.full(len(said), np.nan),
        drawn_of_all=np.zeros(len(said), dtype=bool),
        positives_without_result=0
        if answers.positive is None
        else int(answers.positive[np.isnan(said)].sum()),
    )


def yes_or_no_answers(truth: np.ndarray, said: np.ndarray, scores: np.ndarray | None = None) -> Answers:
    """`truth` and `said` have 1, 0 or NaN for each case."""
    return _labelled_only(Answers(truth == 1, None, truth == 1, said == 1, scores), ~np.isnan(truth), said)


def joined_answers(parts: Sequence[Answers]) -> Answers:
    """Of several sets, one after the other. What only some of them have is left out."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(each.said_of_all) for each in parts[:-1])])
    arrays: dict[str, Any] = {}
    for name in (*_OF_LABELLED_CASES, *_OF_ALL_CASES):
        own = [getattr(each, name) for each in parts]
        arrays[name] = None if any(each is None for each in own) else np.concatenate(own)
    return replace(
        parts[0],
        **arrays,
        rows=np.concatenate([start + each.rows for start, each in zip(starts, parts, strict=True)]),
        positives_without_result=sum(each.positives_without_result for each in parts),
    )


def vocabulary_of(
    labels: pd.Series,
    outputs: Sequence[str],
    task: Task,
    reference: pd.Series | None,
    decisions: pd.Series | None,
) -> Vocabulary:
    """Decisions of yes or no ask for a cut between the labels, as a single score does."""
    two_answers = not outputs and decisions is not None and len(answers_given(decisions)) <= 2
    return Vocabulary(labels, ["score"] if two_answers else outputs, task, reference)


def answers_of(
    labels: pd.Series,
    outputs: pd.DataFrame,
    task: Task,
    reference: pd.Series | None = None,
    decisions: pd.Series | None = None,
) -> Answers:
    """Classes are aligned by name. `reference` has the labels of the set that this one is compared with.

    `decisions` are the model's own answers, and count before any score.
    """
    vocabulary = vocabulary_of(labels, list(outputs.columns), task, reference, decisions)
    _ask_what_is_open(vocabulary)
    codes, cells = pd.factorize(labels)
    meanings = [*map(vocabulary.meaning_of_cell, cells), Meaning.UNKNOWN]
    known = np.array([each is not Meaning.UNKNOWN for each in meanings])[codes]
    positive = np.array([each is Meaning.POSITIVE for each in meanings])[codes]
    names = ["|".join(vocabulary.keys_of(cell)) for cell in cells]
    truth, values = np.array([*names, ""], dtype=object)[codes], outputs.to_numpy(float)
    single = all(
        name in vocabulary.classes
        for name, each in zip(names, meanings, strict=False)
        if each is not Meaning.UNKNOWN
    )
    predicted = predicted_classes(vocabulary, values, decisions) if single else None
    answers = Answers(truth, predicted, classes=vocabulary.classes, values=vocabulary.values())
    if vocabulary.positive:
        scores, said, rule = flags(
            vocabulary, values, decisions, ask=reference is None and (known & ~positive).any()
        )
        _ask_if_blank_is_negative(decisions, said)
        _ask_if_the_truth(decisions, said[known], positive[known], None if scores is None else scores[known])
        answers = replace(answers, positive=positive, flagged=said == 1, scores=scores, rule=rule)
    elif predicted is not None:
        said = np.where(predicted == "", np.nan, 0)
        how = "The class with the highest output" if decisions is None else "The column 'result'"
        answers = replace(answers, rule=f"{how} is the model's answer.")
    else:
        raise LabelQuestionError(
            "The labels and the model's answers are not one class each.", **_NAME_THE_POSITIVE
        )
    return _labelled_only(answers, known, said)


def said_without_labels(
    outputs: pd.DataFrame, decisions: pd.Series | None, task: Task, labels: pd.Series | None
) -> tuple[np.ndarray | None, np.ndarray, str, np.ndarray | None]:
    """What `flags` gives; and where no class is the positive one, the model's classes.

    `labels` are any that show what the classes are. Without them, the decisions do.
    """
    if labels is None:
        given = sorted(answers_given(decisions)) if decisions is not None else []
        labels = pd.Series(given if len(given) > 1 or len(outputs.columns) > 1 else ["0", "1"], dtype="str")
    vocabulary, values = (
        vocabulary_of(labels, list(outputs.columns), task, None, decisions),
        outputs.to_numpy(float),
    )
    if vocabulary.positive or (decisions is None and len(vocabulary.scored) == 1):
        return *flags(vocabulary, values, decisions, ask=False), None
    if (predicted := predicted_classes(vocabulary, values, decisions)) is None:
        raise LabelQuestionError("The model's answers are not one class each.", **_NAME_THE_POSITIVE)
    return None, np.where(predicted == "", np.nan, 0), "", predicted


def _ask_if_blank_is_negative(decisions: pd.Series | None, said: np.ndarray) -> None:
    """Some devices write only what they flag."""
    if (
        decisions is not None
        and (said == 1).any()
        and not (said == 0).any()
        and decisions.isna().mean() > 0.2
    ):
        raise InputError(
            "Every result is either positive or blank. A blank may mean negative, or that the device gave no result. "
            "Fill the blanks in the table with 'negative' or with 'error'."
        )


def _ask_if_the_truth(
    decisions: pd.Series | None, said: np.ndarray, positive: np.ndarray, scores: np.ndarray | None
) -> None:
    """A column called "result" may be the biopsy's."""
    if decisions is None or scores is None or len(said) < 20 or (said != positive).any():
        return
    if best_threshold(scores[np.isfinite(scores)], positive[np.isfinite(scores)]) is None:
        raise InputError(
            "The column of results agrees with every label, but no threshold on the scores gives it. If it is not the "
            "model's answer, mark it as not used. If it is, mark the score as not used."
        )


_NAME_THE_POSITIVE = {
    "in_code": "Say which of them count as positive: with --positive or --positive-from (in Python, positive= or "
    "positive_from=).",
    "on_screen": "Choose some under 'Counts as positive'.",
}


def _ask_what_is_open(vocabulary: Vocabulary) -> None:
    task, classes, scored = vocabulary.task, vocabulary.classes, vocabulary.scored
    listed = listing(map(spoken, classes), most=12)
    if task.positive_from is not None and classes and not any(map(is_grade, classes)):
        raise LabelQuestionError(f"The labels {listed} are not grades. Name the positive classes instead.")
    missing = [name for name in task.positive if vocabulary.key(name) not in (*classes, *scored)]
    # A plan may name spellings that only some batches have.
    if missing and len(missing) == len(task.positive) and task.positive_from is None and len(classes) > 1:
        raise LabelQuestionError(f"There is no class '{missing[0]}'. The classes are {listed}.")
    if len(scored) == 1 and not vocabulary.positive:
        of = f", for '{spoken(scored[0])}'" if scored[0] else ""
        raise LabelQuestionError(
            f"The model gives one answer{of}, and the labels are {listed}.",
            **_NAME_THE_POSITIVE,
        )
    if doubts := [value for value in vocabulary.values() if value.doubt]:
        asked = " ".join(f"The label '{v.name}' ({count(v.images, 'case')}) {v.doubt}." for v in doubts[:8])
        more = f" {len(doubts) - 8:,} more are as unclear." if len(doubts) > 8 else ""
        raise LabelQuestionError(
            f"{asked}{more}",
            in_code="Correct the table, or say what is meant: with --positive, --negative or --unknown (in Python, "
            "positive=, negative= or unknown=).",
            on_screen="Correct the table, or say what is meant under 'How the labels are read'. For a plan, do so in "
            "a new version.",
        )
