"""The model's performance (Koch et al. 2024, table 1), with intervals by patient. Partial labels are weighted.

Subgroups, audits, plans and reports all take their figures from `Part`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...cases.judging.answers import Answers
from ...cases.scores import are_probabilities
from ...stats.intervals import Metric, auc, fixed, function_of, measured_proportion, signed_mean, when_asked
from ...stats.limits import FEWEST_PATIENTS
from ...stats.partial_labels import Weights, share_in_cell, share_of_cases, strata_of, weights_of
from .labelling import (
    BY_TRUTH,
    follow_the_truth,
    left_out_words,
    ungraded_part,
    ungraded_words,
    why_not_estimable,
)
from .result import OVERALL, Performance

Group = tuple[str, str]
"""An attribute and one of its values."""
WHOLE: Group = ("", OVERALL)
_ALL = slice(None)

# From the flagged share `f`, and the positive share among flagged cases, `p`, and among cleared ones, `m`.
_FROM_RATES: dict[str, Callable[..., np.ndarray]] = {
    "accuracy": lambda f, p, m: f * p + (1 - f) * (1 - m),
    "sensitivity": lambda f, p, m: f * p / (f * p + (1 - f) * m),
    "specificity": lambda f, p, m: (1 - f) * (1 - m) / ((1 - f) * (1 - m) + f * (1 - p)),
    "prevalence": lambda f, p, m: f * p + (1 - f) * m,
}


@dataclass(frozen=True)
class Part:
    """Some cases, of which some or all have a label. They are measured when asked."""

    answers: Answers
    patient_of_all: np.ndarray
    strata: np.ndarray
    """Of all cases, by how they got their labels."""
    probabilities: bool
    labelled_by_truth: bool
    """Whether being positive seems to be how cases got a label. Weights cannot mend that."""
    of_these: bool = False
    """Whether intervals are about just these cases, and not about the device on such cases."""

    @classmethod
    def whole(cls, answers: Answers, patient_of_all: np.ndarray, places: Sequence[np.ndarray] = ()) -> "Part":
        """`places` are codes for each case's site and month."""
        probabilities = answers.scores is not None and are_probabilities(answers.scores)
        strata = strata_of(_cells(answers), answers.rows, answers.chance_of_all, patient_of_all, places)
        return cls(answers, patient_of_all, strata, probabilities, follow_the_truth(answers))

    def among(self, chosen: np.ndarray) -> "Part":
        """`chosen` is a mask over all its cases, labelled or not."""
        return replace(
            self,
            answers=self.answers.among(chosen),
            patient_of_all=self.patient_of_all[chosen],
            strata=self.strata[chosen],
        )

    @cached_property
    def patient(self) -> np.ndarray:
        """Of the labelled cases."""
        return self.patient_of_all[self.answers.rows]

    @cached_property
    def _answered(self) -> np.ndarray:
        return ~np.isnan(self.answers.said_of_all)

    @cached_property
    def _weighting(self) -> Weights | None:
        answers = self.answers
        if len(answers.rows) == self._answered.sum() and not self.of_these:
            return None
        found = weights_of(_cells(answers), answers.rows, answers.chance_of_all, self.strata)
        return found._replace(covered=found.covered & self._answered)

    @property
    def weights(self) -> np.ndarray | None:
        """How many cases each labelled one stands for. None if all have a label."""
        return self._weighting and self._weighting.values

    @cached_property
    def is_represented(self) -> bool:
        """Whether the labels can stand for flagged and for cleared cases."""
        return self._weighting is None or (not self.labelled_by_truth and self._weighting.are_complete)

    @property
    def left_out(self) -> float:
        """The share of cases at whose site or time the labels cannot."""
        return (
            1 - self._weighting.covered.sum() / self._answered.sum()
            if self._weighting and len(self.patient)
            else 0
        )

    @cached_property
    def doubt(self) -> str:
        """Why these labels cannot earn green, if they cannot."""
        if self.labelled_by_truth:
            return BY_TRUTH
        if not self.is_represented:
            return why_not_estimable(self.answers)
        return left_out_words(self.left_out) or ungraded_words(self.answers, self._cost_of_the_ungraded())

    def _cost_of_the_ungraded(self) -> float:
        """In sensitivity, if the cleared cases without a grade were positive as often as flagged ones are."""
        if self.answers.positive is None or not (share := ungraded_part(self.answers)):
            return 0
        flagged, hits, misses = (np.float64(rate().estimate) for rate in self._rates)
        with np.errstate(invalid="ignore"):
            usual, worse = _FROM_RATES["sensitivity"](
                flagged, hits, misses + np.array([0, share * (hits - misses)])
            )
        return usual - worse

    def _measured(
        self, measure: Callable[..., Metric], rows: np.ndarray | slice, *arrays: np.ndarray
    ) -> Metric:
        def measured() -> Metric:
            if not self.is_represented:
                return fixed(np.nan, len(pd.unique(self.patient[rows])))
            own = [each[rows] for each in (*arrays, self.patient)]
            if self.weights is None:
                return measure(*own)
            weights: np.ndarray = self.weights[rows]
            counted: np.ndarray = weights > 0
            return measure(*(each[counted] for each in (*own, weights)))

        return when_asked(measured)

    def share(self, values: np.ndarray, rows: np.ndarray | slice = _ALL) -> Metric:
        """The mean of a value from 0 to 1 that each labelled case has, among these of them."""
        return self._measured(measured_proportion, rows, values)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        answers = self.answers
        if answers.flagged is None or answers.positive is None:
            return {"accuracy": self.share(answers.correct)}
        positive, flagged = answers.positive, answers.flagged
        among: dict[str, np.ndarray | slice] = {
            "accuracy": _ALL,
            "sensitivity": positive,
            "specificity": ~positive,
            "ppv": flagged,
            "npv": ~flagged,
        }
        metrics = {name: self._of_two_classes(name, answers.correct, rows) for name, rows in among.items()}
        if (scores := answers.scores) is not None:
            known = np.isfinite(scores)
            metrics["auc"] = self._measured(auc, known, positive, scores)
            if self.probabilities:
                metrics["brier"] = self.share((scores - positive) ** 2, known)
                metrics["calibration"] = self._measured(signed_mean, known, scores - positive)
        if answers.predicted is not None and len(answers.classes) > 2:
            metrics["class_accuracy"] = when_asked(lambda: self.share(answers.truth == answers.predicted))
        return metrics

    @property
    def prevalence(self) -> Metric:
        assert self.answers.positive is not None
        return self._of_two_classes("prevalence", self.answers.positive, _ALL)

    def _of_two_classes(self, name: str, values: np.ndarray, rows: np.ndarray | slice) -> Metric:
        def measured() -> Metric:
            if self.weights is None or (self.labelled_by_truth and name == "sensitivity"):
                return measured_proportion(values[rows], self.patient[rows])
            patients = len(pd.unique(self.patient[rows]))
            if patients < (int(name in ("ppv", "npv")) if self.of_these else FEWEST_PATIENTS):
                return fixed(np.nan, patients)
            found = self._from_rates(name)
            return lambda level=0.95: found(level)._replace(patients=patients)

        return when_asked(measured)

    def _from_rates(self, name: str) -> Metric:
        flagged, hits, misses = self._rates
        if name == "ppv":
            return hits
        if name == "npv":
            return function_of(lambda missed: 1 - missed, [misses])
        return function_of(_FROM_RATES[name], [flagged, hits, misses], (0, 1))

    @cached_property
    def _rates(self) -> tuple[Metric, Metric, Metric]:
        assert self._weighting is not None
        answers, (weights, covered) = self.answers, self._weighting
        said = answers.said_of_all[covered]

        def positive_share(flagged: bool) -> Metric:
            assert answers.positive is not None
            rows = (answers.flagged == flagged) & (weights != 0)
            if not (said == flagged).any():  # It then counts for nothing in the estimates.
                return fixed(0.5)
            if self.labelled_by_truth and (not flagged or answers.positive[rows].all()):
                return fixed(np.nan)
            scores = None if flagged or answers.scores is None else answers.scores[rows]
            own = answers.positive[rows], self.patient[rows], weights[rows]
            return share_in_cell(*own, scores=scores, of_these=self.of_these)

        share = share_of_cases(said, self.patient_of_all[covered], of_these=self.of_these)
        return share, positive_share(True), positive_share(False)

    @cached_property
    def recalls(self) -> dict[str | bool, Metric]:
        """The share of right answers in each true class that has enough patients."""
        truth, found = self.answers.truth, dict[str | bool, Metric]()
        if self.answers.positive is None:
            found |= {name: self.share(self.answers.correct, truth == name) for name in pd.unique(truth)}
        else:
            found |= {True: self.metrics["sensitivity"], False: self.metrics["specificity"]}
        return {name: metric for name, metric in found.items() if not np.isnan(metric().estimate)}


def _cells(answers: Answers) -> np.ndarray:
    """Cleared, flagged, or without a result."""
    return np.nan_to_num(answers.said_of_all, nan=2).astype(np.intp)


def members_of(groupings: Mapping[str, pd.Series]) -> dict[Group, np.ndarray]:
    """A mask for each group."""
    return {
        (attribute, str(name)): groups.cat.codes.to_numpy() == code
        for attribute, groups in groupings.items()
        for code, name in enumerate(groups.cat.categories)
    }


def with_details(performance: Performance, whole: Part) -> Performance:
    """Add the confusion matrix and the reliability curve."""
    answers, weights = whole.answers, whole.weights if whole.is_represented else None
    truth, predicted, classes = answers.truth, answers.predicted, list(answers.classes)
    if predicted is None and answers.positive is not None and answers.flagged is not None:
        classes = ["Negative", "Positive"]
        truth, predicted = np.array(classes)[[answers.positive * 1, answers.flagged * 1]]
    counts = pd.crosstab(truth, predicted, np.ones(len(truth)) if weights is None else weights, aggfunc="sum")
    confusion = counts.reindex(index=classes, columns=classes).fillna(0).round().to_numpy(int).tolist()
    reliability = []
    if whole.probabilities and answers.scores is not None and answers.positive is not None:
        band = np.digitize(answers.scores, (0.2, 0.4, 0.6, 0.8))
        for rows in ((band == number) & np.isfinite(answers.scores) for number in np.unique(band)):
            if not np.isnan((seen := whole.share(answers.positive, rows)()).estimate):
                reliability.append((whole.share(answers.scores, rows)().estimate, *seen[:3]))
    return replace(
        performance,
        classes=classes,
        confusion=confusion,
        reliability=reliability,
        weighted=weights is not None,
    )
