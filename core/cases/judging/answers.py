"""From labels and model outputs to right and wrong answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...wording import count, listing, spoken
from ..label_words import is_grade, says_negative
from ..scores import USUAL_THRESHOLD, are_probabilities, best_threshold, checked_threshold
from .meanings import Vocabulary
from .task import LabelValue, Meaning, Task


class LabelQuestionError(InputError):
    """The user must say what some labels mean. The message quotes them, so it is never recorded."""


@dataclass(frozen=True)
class Answers:
    """A row for each image whose label is known."""

    truth: np.ndarray
    """Class names."""
    predicted: np.ndarray | None
    """The likeliest class, where the model has an output for each."""
    positive: np.ndarray | None = None
    scores: np.ndarray | None = None
    """Higher means positive."""
    threshold: float = USUAL_THRESHOLD
    rule: str = ""
    """How the model's answer was read from its outputs, in a sentence."""
    classes: Sequence[str] = ()
    values: Sequence[LabelValue] = ()
    rows: np.ndarray = field(default_factory=lambda: np.arange(0))
    """Their positions among the rows that were given."""
    flagged_of_all: np.ndarray | None = None
    """For all rows that were given, labelled or not: 1 if the model calls it positive, NaN without a score."""

    @property
    def correct(self) -> np.ndarray:
        if self.scores is None:
            return self.truth == self.predicted
        return (self.scores >= self.threshold) == self.positive

    def take(self, rows: np.ndarray) -> "Answers":
        parts = {name: getattr(self, name) for name in ("truth", "predicted", "positive", "scores")}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})


def answers_of(
    labels: pd.Series,
    outputs: pd.DataFrame,
    task: Task,
    reference: pd.Series | None = None,
    decisions: pd.Series | None = None,
) -> Answers:
    """Classes are aligned by name. `reference` has the labels of the set that this one is compared with.

    `decisions` are the model's own answers. Unless the task has a threshold, they show where it lies.
    """
    vocabulary = Vocabulary(labels, list(outputs.columns), task, reference)
    _ask_what_is_open(vocabulary)
    codes, cells = pd.factorize(labels)
    meanings = np.array([*map(vocabulary.meaning_of_cell, cells), Meaning.UNKNOWN], dtype=object)[codes]
    rows = np.flatnonzero(meanings != Meaning.UNKNOWN)
    truth = np.array(["|".join(vocabulary.keys_of(cell)) for cell in cells], dtype=object)[codes[rows]]
    scored, values = vocabulary.scored, outputs.to_numpy(float)
    predicted = None
    if len(scored) > 1 and set(truth) <= set(scored):
        predicted = np.array(scored, dtype=object)[values[rows].argmax(axis=1)]
    answers = Answers(truth, predicted, classes=vocabulary.classes, values=vocabulary.values(), rows=rows)
    if not vocabulary.positive:
        if predicted is None:
            raise LabelQuestionError(f"Some labels name several conditions. {_NAME_THE_POSITIVE}")
        return replace(answers, rule="The class with the highest output is the model's answer.")
    scores, of_negative = _scores(vocabulary, values)
    positive = meanings[rows] == Meaning.POSITIVE
    threshold = task.threshold
    if threshold is None and decisions is not None and len(scored) == 1:
        threshold = _threshold_behind(decisions, scores, vocabulary, of_negative)
    elif threshold is None and reference is None and len(scored) == 1 and not positive.all():
        _ask_if_confidence(scores[np.isfinite(scores)])
    if threshold is None or task.threshold is not None:
        threshold = checked_threshold(threshold, scores[np.isfinite(scores)])
    rule = f"The model calls it positive at a score of {threshold:g} or more."
    if of_negative:
        rule = (
            f"The model calls it positive where its score for '{spoken(scored[0])}' is under {threshold:g}."
        )
        scores, threshold = 1 - scores, 1 - threshold + 1e-12
    flagged = np.where(np.isfinite(scores), scores >= threshold, np.nan)
    return replace(
        answers,
        positive=positive,
        scores=scores[rows],
        threshold=threshold,
        rule=rule,
        flagged_of_all=flagged,
    )


_NAME_THE_POSITIVE = (
    "Say which of them count as positive: with --positive or --positive-from (in Python, positive= or "
    "positive_from=)."
)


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
            f"The model gives one score{of}, and the labels are {listed}. {_NAME_THE_POSITIVE}"
        )
    if doubts := [value for value in vocabulary.values() if value.doubt]:
        asked = " ".join(f"The label '{v.name}' ({count(v.images, 'image')}) {v.doubt}." for v in doubts[:8])
        more = f" {len(doubts) - 8:,} more are as unclear." if len(doubts) > 8 else ""
        raise LabelQuestionError(
            f"{asked}{more} Correct the table, or say what is meant: with --positive, --negative or --unknown "
            "(in Python, positive=, negative= or unknown=)."
        )


def _scores(vocabulary: Vocabulary, values: np.ndarray) -> tuple[np.ndarray, bool]:
    """One score an image, and whether it is that of the negative class."""
    scored, positive = vocabulary.scored, vocabulary.positive
    if len(scored) == 1:
        negative = [name for name in vocabulary.classes if name not in positive]
        if scored[0] in negative and len(negative) > 1:
            raise LabelQuestionError(
                f"The only score is for '{spoken(scored[0])}', which does not count as positive. Make it count, "
                "or give a score for the positive class."
            )
        return values[:, 0], scored[0] in negative or (
            says_negative(scored[0]) and not any(map(says_negative, positive))
        )
    if not (chosen := np.isin(scored, positive)).any():
        raise LabelQuestionError(
            f"The model has no output for {listing(map(spoken, positive))}, only for "
            f"{listing(map(spoken, scored), most=12)}. Choose among those, or map one column as the score."
        )
    # Chances add up only if the classes exclude each other.
    exclusive = (
        not (values.sum(axis=1) > (1.05 if are_probabilities(values) else 105)).any()
        and not (values < 0).any()
    )
    return (np.sum if exclusive else np.max)(values[:, chosen], axis=1), False


def _threshold_behind(
    decisions: pd.Series, scores: np.ndarray, vocabulary: Vocabulary, of_negative: bool
) -> float | None:
    """None where the usual one gives them, or where they are not in the words of the labels."""
    known = decisions.notna().to_numpy() & np.isfinite(scores)
    said = {each: vocabulary.meaning_of_answer(each) for each in decisions[known].unique()}
    if not said or None in said.values():
        return None
    high = (decisions[known].map(said) == Meaning.POSITIVE).to_numpy() != of_negative
    if are_probabilities(scores) and ((scores[known] >= USUAL_THRESHOLD) == high).all():
        return None
    if (threshold := best_threshold(scores[known], high)) is None:
        raise InputError(
            f"No threshold on the scores gives the answers in the column '{spoken(str(decisions.name))}'. If that "
            "column is not the model's answer, mark it as not used, or set the threshold."
        )
    return threshold


def _ask_if_confidence(scores: np.ndarray) -> None:
    if len(scores) and scores.max() > scores.min() >= USUAL_THRESHOLD:
        raise InputError(
            "No score is under 0.5, so the model would call every image positive. If the score is its confidence "
            "in the class that it predicted, add that class as a column 'prediction'. If not, set the threshold."
        )
