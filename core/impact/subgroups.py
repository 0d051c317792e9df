"""The model's performance in each subgroup (Koch et al. 2024, table 1), with intervals by patient."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from .intervals import Interval, auc, proportion, signed_mean
from .result import LOWER_IS_BETTER, OVERALL, Estimate, Performance
from .task import Answers

Metric = Callable[..., Interval]


def metrics_of(answers: Answers, patient: np.ndarray, *, probabilities: bool) -> dict[str, Metric]:
    """Each metric as a function of the confidence level."""

    def right_among(rows: np.ndarray) -> Metric:
        return partial(proportion, answers.correct[rows], patient[rows])

    metrics = {"accuracy": right_among(np.ones(len(patient), dtype=bool))}
    if answers.scores is None or answers.positive is None:
        return metrics
    flagged, errors = answers.scores >= answers.threshold, answers.scores - answers.positive
    metrics |= {
        "sensitivity": right_among(answers.positive),
        "specificity": right_among(~answers.positive),
        "ppv": right_among(flagged),
        "npv": right_among(~flagged),
        "auc": partial(auc, answers.positive, answers.scores, patient),
    }
    if probabilities:
        metrics |= {
            "brier": partial(proportion, errors**2, patient),
            "calibration": partial(signed_mean, errors, patient),
        }
    if answers.predicted is not None and len({*answers.truth, *answers.predicted}) > 2:
        metrics["class_accuracy"] = partial(proportion, answers.truth == answers.predicted, patient)
    return metrics


def estimates(
    answers: Answers,
    patient: np.ndarray,
    groupings: Mapping[str, pd.Series],
    claimed: Mapping[str, float],
    standard: Mapping[str, float],
) -> list[Estimate]:
    """The whole set first, then each group.

    A group falls short if even its upper bound does, at a level corrected for the number of groups.
    `standard` replaces the set's own overall values as the line to reach.
    """
    probabilities = answers.scores is not None and bool(
        ((answers.scores > -1e-6) & (answers.scores < 1.02)).all()
    )
    members = {("", OVERALL): np.arange(len(patient))}
    for attribute, groups in groupings.items():
        codes = groups.cat.codes.to_numpy()
        members |= {
            (attribute, str(name)): np.flatnonzero(codes == i) for i, name in enumerate(groups.cat.categories)
        }
    strict = 1 - 2 * 0.05 / max(len(members) - 1, 2)
    whole = metrics_of(answers, patient, probabilities=probabilities)
    overall = {name: metric().estimate for name, metric in whole.items()} | dict(standard)
    found = []
    for (attribute, group), rows in members.items():
        own = metrics_of(answers.take(rows), patient[rows], probabilities=probabilities)
        for name in whole:
            metric = own.get(
                name, partial(proportion, (answers.truth == answers.predicted)[rows], patient[rows])
            )
            value = metric()
            if np.isnan(value.estimate):
                found.append(Estimate(attribute, group, name, None, None, None, value.patients))
                continue
            best = np.inf if name in LOWER_IS_BETTER else metric(level=strict).high
            shortfalls = bool(best < overall[name]), bool(best < claimed.get(name, -np.inf))
            estimate, low, high = map(float, value[:3])
            found.append(Estimate(attribute, group, name, estimate, low, high, value.patients, *shortfalls))
    return found


def with_details(
    performance: Performance, answers: Answers, patient: np.ndarray, classes: list[str]
) -> Performance:
    """Add the confusion matrix and the reliability curve."""
    truth, predicted = answers.truth, answers.predicted
    if predicted is None and answers.positive is not None and answers.scores is not None:
        classes = ["Negative", "Positive"]
        truth, predicted = np.array(classes)[
            [answers.positive * 1, (answers.scores >= answers.threshold) * 1]
        ]
    confusion = [[int(((truth == a) & (predicted == b)).sum()) for b in classes] for a in classes]
    reliability = []
    if answers.scores is not None and answers.positive is not None:
        band = np.digitize(answers.scores, (0.2, 0.4, 0.6, 0.8))
        for rows in (band == number for number in np.unique(band)):
            if not np.isnan((seen := proportion(answers.positive[rows], patient[rows])).estimate):
                reliability.append((float(answers.scores[rows].mean()), seen.estimate, seen.low, seen.high))
    calibrated = any(estimate.metric == "calibration" for estimate in performance.estimates)
    return replace(
        performance, classes=classes, confusion=confusion, reliability=reliability if calibrated else []
    )
