"""The model's performance in each subgroup (Koch et al. 2024, table 1), with intervals by patient."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...cases.judging.answers import Answers
from ...cases.scores import are_probabilities
from ...stats.intervals import Metric, auc, measured_proportion, proportion, signed_mean, when_asked
from .result import OVERALL, Performance

Group = tuple[str, str]
"""An attribute and one of its values."""
WHOLE: Group = ("", OVERALL)


def metrics_of(answers: Answers, patient: np.ndarray, *, probabilities: bool) -> dict[str, Metric]:
    def right_among(rows: np.ndarray | slice) -> Metric:
        return when_asked(lambda: measured_proportion(answers.correct[rows], patient[rows]))

    metrics = {"accuracy": right_among(slice(None))}
    if answers.flagged is None or answers.positive is None:
        return metrics
    metrics |= {
        "sensitivity": right_among(answers.positive),
        "specificity": right_among(~answers.positive),
        "ppv": right_among(answers.flagged),
        "npv": right_among(~answers.flagged),
    }
    if answers.scores is not None:
        known = np.isfinite(answers.scores)
        positive, scores, scored = (each[known] for each in (answers.positive, answers.scores, patient))
        metrics["auc"] = when_asked(lambda: auc(positive, scores, scored))
        if probabilities:
            metrics["brier"] = when_asked(lambda: measured_proportion((scores - positive) ** 2, scored))
            metrics["calibration"] = when_asked(lambda: signed_mean(scores - positive, scored))
    if answers.predicted is not None and len(answers.classes) > 2:
        metrics["class_accuracy"] = when_asked(
            lambda: measured_proportion(answers.truth == answers.predicted, patient)
        )
    return metrics


@dataclass(frozen=True)
class Part:
    """Some labelled images, measured when asked."""

    answers: Answers
    patient: np.ndarray
    probabilities: bool

    @classmethod
    def whole(cls, answers: Answers, patient: np.ndarray) -> "Part":
        return cls(answers, patient, answers.scores is not None and are_probabilities(answers.scores))

    def take(self, rows: np.ndarray) -> "Part":
        return replace(self, answers=self.answers.take(rows), patient=self.patient[rows])

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return metrics_of(self.answers, self.patient, probabilities=self.probabilities)

    @cached_property
    def recalls(self) -> dict[str | bool, Metric]:
        """The share of right answers in each true class that has enough patients."""
        truth, correct = (
            self.answers.truth if self.answers.positive is None else self.answers.positive,
            self.answers.correct,
        )
        found = {
            name: measured_proportion(correct[truth == name], self.patient[truth == name])
            for name in pd.unique(truth)
        }
        return {name: metric for name, metric in found.items() if not np.isnan(metric().estimate)}


def members_of(groupings: Mapping[str, pd.Series]) -> dict[Group, np.ndarray]:
    """A mask for each group."""
    return {
        (attribute, str(name)): groups.cat.codes.to_numpy() == code
        for attribute, groups in groupings.items()
        for code, name in enumerate(groups.cat.categories)
    }


def with_details(performance: Performance, whole: Part) -> Performance:
    """Add the confusion matrix and the reliability curve."""
    answers, patient = whole.answers, whole.patient
    truth, predicted, classes = answers.truth, answers.predicted, list(answers.classes)
    if predicted is None and answers.positive is not None and answers.flagged is not None:
        classes = ["Negative", "Positive"]
        truth, predicted = np.array(classes)[[answers.positive * 1, answers.flagged * 1]]
    counts = pd.crosstab(truth, predicted).reindex(index=classes, columns=classes, fill_value=0)
    confusion = counts.to_numpy().tolist()
    reliability = []
    if whole.probabilities and answers.scores is not None and answers.positive is not None:
        band = np.digitize(answers.scores, (0.2, 0.4, 0.6, 0.8))
        for rows in ((band == number) & np.isfinite(answers.scores) for number in np.unique(band)):
            if not np.isnan((seen := proportion(answers.positive[rows], patient[rows])).estimate):
                reliability.append((float(answers.scores[rows].mean()), seen.estimate, seen.low, seen.high))
    return replace(performance, classes=classes, confusion=confusion, reliability=reliability)
