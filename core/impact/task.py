"""From labels and model outputs to right and wrong answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import class_key, listing, spoken
from .result import Task

_NEGATIVE = re.compile(
    r"0|-1|n|no|neg|negative|false|normal|healthy|benign|absent|none|(no|non|not)_.*|non\w+"
)
_POSITIVE = re.compile(r"1|y|yes|pos|positive|true|abnormal|malignant|present|referable")


@dataclass(frozen=True)
class Answers:
    """A row an image."""

    truth: np.ndarray
    """Class names."""
    predicted: np.ndarray | None
    """The likeliest class, where the model has an output for each."""
    positive: np.ndarray | None = None
    scores: np.ndarray | None = None
    threshold: float = 0.5
    description: str = ""
    positive_classes: Sequence[str] = ()

    @property
    def correct(self) -> np.ndarray:
        if self.scores is None:
            return self.truth == self.predicted
        return (self.scores >= self.threshold) == self.positive

    def take(self, rows: np.ndarray) -> "Answers":
        parts = (
            None if part is None else part[rows] for part in (self.predicted, self.positive, self.scores)
        )
        predicted, positive, scores = parts
        return replace(self, truth=self.truth[rows], predicted=predicted, positive=positive, scores=scores)


def are_grades(classes: Sequence[str]) -> bool:
    return all(re.fullmatch(r"-?\d+", name) for name in classes)


def classes_of(labels: pd.Series, outputs: Sequence[str]) -> list[str]:
    found = {*map(class_key, labels.dropna().unique()), *(name[6:] for name in outputs if name != "score")}
    return sorted(found, key=lambda name: (int(name), "") if are_grades([name]) else (np.inf, name))


def answers_of(labels: pd.Series, outputs: pd.DataFrame, task: Task) -> Answers:
    """For rows that all have a label and finite outputs. Classes are aligned by name."""
    truth = labels.map({label: class_key(label) for label in labels.unique()}).to_numpy(object)
    scored = [name.removeprefix("score_") for name in outputs.columns]
    classes, predicted = classes_of(labels, list(outputs.columns)), None
    if len(scored) > 1:
        if unscored := sorted(set(truth) - set(scored)):
            raise InputError(
                f"The label '{unscored[0]}' has no model output; there are outputs for {listing(scored, most=12)}. "
                "Name the classes in the same way in both."
            )
        predicted = np.array(scored, dtype=object)[outputs.to_numpy().argmax(axis=1)]
    positive = positive_classes(classes, scored, task)
    if not positive:
        return Answers(
            truth, predicted, description="The class with the highest output is the model's answer."
        )
    scores = (
        outputs if len(scored) == 1 else outputs[[f"score_{name}" for name in positive if name in scored]]
    ).sum(axis=1)
    if task.threshold is None and not scores.between(-1e-6, 1.02).all():
        raise InputError(
            f"The scores run from {scores.min():g} to {scores.max():g}, not from 0 to 1, so the operating point "
            "is unknown. Set the threshold."
        )
    threshold = 0.5 if task.threshold is None else task.threshold
    names = listing((f"'{spoken(name)}'" for name in positive), most=12).replace("' and '", "' or '")
    description = (
        f"An image is positive if its label is {names}. The model calls it positive at a score of "
        f"{threshold:g} or more."
    )
    return Answers(
        truth, predicted, np.isin(truth, positive), scores.to_numpy(float), threshold, description, positive
    )


def positive_classes(classes: list[str], scored: list[str], task: Task) -> list[str]:
    if task.positive_from is not None:
        if not are_grades(classes):
            raise InputError(
                f"The labels {listing(classes)} are not grades. Name the positive classes instead."
            )
        chosen = [name for name in classes if int(name) >= task.positive_from]
        return chosen or [f"{task.positive_from:g}"][: len(scored) == 1]
    if task.positive:
        chosen = [class_key(name) for name in task.positive]
        if (unknown := [name for name in chosen if name not in classes]) and len(classes) > 1:
            raise InputError(
                f"There is no class '{unknown[0]}'. The classes are {listing(classes, most=12)}."
            )
        return chosen
    if len(scored) == 1 and scored != ["score"]:
        return scored
    if evident := evident_positive(classes):
        return [evident]
    if len(scored) == 1:
        raise InputError(
            f"The model gives one score, and the labels are {listing(classes, most=12)}. Say which of them count as "
            "positive: with --positive or --positive-from (in Python, positive= or positive_from=)."
        )
    return []


def evident_positive(classes: list[str]) -> str:
    others = [name for name in classes if not _NEGATIVE.fullmatch(name)]
    if len(classes) == 2 and len(others) == 1:
        return others[0]
    if len(classes) == 1:
        return "1" if not others else others[0] if _POSITIVE.fullmatch(others[0]) else ""
    return ""
