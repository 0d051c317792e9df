"""Confidence intervals that respect patients and keep their width at 0 and 100%."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy import optimize, special

from .limits import FEWEST_PATIENTS

# How many patients' worth of belief that one patient's images are all alike, before the data speaks.
_PRIOR_PATIENTS = 3


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float
    patients: int


class Metric(Protocol):
    """A measured value, which gives its interval at any confidence level."""

    def __call__(self, level: float = 0.95) -> Interval: ...


def fixed(value: float, patients: int = 0) -> Metric:
    """A value without uncertainty, such as a claim; or NaN for one that is not estimable."""
    return lambda level=0.95: Interval(value, value, value, patients)


def when_asked(measure: Callable[[], Metric]) -> Metric:
    """Measured at its first use."""
    measured = cache(measure)
    return lambda level=0.95: measured()(level)


def function_of(
    formula: Callable[..., Any], metrics: Sequence[Metric], limits: tuple[float, float] = (-np.inf, np.inf)
) -> Metric:
    """Of independent values: each is moved to its limits in turn, and the effects add up as squares.

    For a sum, that is the method of Zou and Donner (2008). `formula` takes an array for each value.
    """

    def interval(level: float = 0.95) -> Interval:
        parts, each = np.array([metric(level) for metric in metrics]), np.arange(len(metrics))
        patients = int(parts[:, 3].sum())
        if np.isnan(parts[:, 0]).any():
            return fixed(np.nan, patients)()
        tried = np.tile(parts[:, 0, None, None], (len(metrics), 3))
        tried[each, each] = parts[:, :3]
        with np.errstate(invalid="ignore"):
            found = formula(*tried)
        if np.isnan(value := float(found[0, 0])):
            return Interval(value, *limits, patients)
        down, up = (np.linalg.norm(end.reduce(found, axis=1) - value) for end in (np.fmin, np.fmax))
        return Interval(
            value, max(value - float(down), limits[0]), min(value + float(up), limits[1]), patients
        )

    return interval


def weighted_sum(metrics: Sequence[Metric], weights: Sequence[float] | np.ndarray) -> Metric:
    return function_of(lambda *values: np.tensordot(weights, values, 1), metrics)


def _variance_of_sum(terms: np.ndarray, patient: np.ndarray) -> float:
    """Of terms that add up to 0. Patients are numbered from 0, without gaps."""
    sums = np.bincount(patient, terms)
    return float(sums @ sums) * len(sums) / max(len(sums) - 1, 1)


def _shares(weights: np.ndarray | None, cases: int) -> np.ndarray:
    return np.full(cases, 1 / cases) if weights is None else weights / weights.sum()


def _toward(worst: float, observed: float, informative: int) -> float:
    return (informative * observed + _PRIOR_PATIENTS * worst) / (informative + _PRIOR_PATIENTS)


def proportion(values: np.ndarray, patient: np.ndarray, level: float = 0.95) -> Interval:
    return measured_proportion(values, patient)(level)


def measured_proportion(values: np.ndarray, patient: np.ndarray, weights: np.ndarray | None = None) -> Metric:
    """`share_of`, if there are enough patients."""
    patient, names = pd.factorize(patient)
    if len(names) < FEWEST_PATIENTS:
        return fixed(np.nan, len(names))
    return share_of(values, patient, weights)


def share_of(
    values: np.ndarray,
    patient: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    risk: np.ndarray | None = None,
    of_these: bool = False,
) -> Metric:
    """The mean of values from 0 to 1, with Wilson's interval at the effective number of cases.

    The design effect can be learned only from patients with the rarer outcome. Where they are few, it leans toward
    what is expected: that each patient counts as one case, and that the outcome is spread as `risk` says.

    Args:
        patient: numbered from 0, without gaps.
        weights: how many cases each one stands for.
        of_these: about just the cases that they stand for, so that only the draw is left to chance.
    """
    values, sizes, shares = (
        values.astype(float),
        np.bincount(patient).astype(float),
        _shares(weights, len(values)),
    )
    mean, worst = float(np.average(values, weights=weights)), float(sizes @ sizes / len(values))
    # How much more than in a simple random sample each case adds to the variance; and how much of that the draw adds.
    effects = shares * len(values)
    counted = (
        effects * (1 - 1 / np.maximum(1 if weights is None else weights, 1 + 1e-9)) if of_these else effects
    )
    observed = expected = np.average(counted, weights=shares if risk is None else shares * risk)
    expected *= 1 if of_these else worst
    if (spread := shares * (values - mean) ** 2).any():
        independent = mean * (1 - mean) / len(values) * np.average(effects, weights=spread)
        clustering = np.clip(_variance_of_sum(shares * (values - mean), patient) / independent, 1, worst)
        observed = clustering * np.average(counted, weights=spread)
    informative = min(np.count_nonzero(np.bincount(patient, each)) for each in (values, 1 - values))
    images = len(values) / _toward(expected, observed, int(informative))

    def interval(level: float = 0.95) -> Interval:
        # Far in its tails Wilson's interval is too narrow, and Clopper and Pearson's is not.
        if level > 0.95:
            hits, misses, tail = images * mean, images * (1 - mean), (1 - level) / 2
            low = special.betaincinv(hits, misses + 1, tail) if hits else 0
            high = special.betaincinv(hits + 1, misses, 1 - tail) if misses > 0 else 1
            return Interval(mean, float(low), float(high), len(sizes))
        z = special.ndtri((1 + level) / 2)
        centre = (mean + z**2 / (2 * images)) / (1 + z**2 / images)
        half = z * np.sqrt(mean * (1 - mean) / images + z**2 / (4 * images**2)) / (1 + z**2 / images)
        low, high = np.clip(centre - half, 0, mean), np.clip(centre + half, mean, 1)
        return Interval(mean, float(low), float(high), len(sizes))

    return interval


def patient_proportion(values: np.ndarray, patient: np.ndarray, level: float = 0.95) -> Interval:
    """`proportion` with each patient counting once, by the mean of their images."""
    means = pd.Series(values).groupby(patient).mean()
    return proportion(means.to_numpy(), means.index.to_numpy(), level)


def signed_mean(values: np.ndarray, patient: np.ndarray, weights: np.ndarray | None = None) -> Metric:
    """The mean of values from -1 to 1. One imagined patient at either end keeps rare errors in view."""
    patient, names = pd.factorize(patient)
    if len(names) < FEWEST_PATIENTS:
        return fixed(np.nan, len(names))
    shares = _shares(weights, len(values))
    mean, imagined = float(shares @ values), shares @ shares * len(values) / len(names)
    return _with_error(mean, _variance_of_sum(shares * (values - mean), patient) + imagined**2, len(names))


def _with_error(mean: float, variance: float, patients: int) -> Metric:
    def interval(level: float = 0.95) -> Interval:
        half = special.stdtrit(patients - 1, (1 + level) / 2) * np.sqrt(variance)
        return Interval(mean, max(mean - half, -1), min(mean + half, 1), patients)

    return interval


def _placements(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The AUC; for each case, the share of the other class that it is ranked rightly against; and its influence."""
    weights = np.ones(len(scores)) if weights is None else weights
    values, place = np.unique(scores, return_inverse=True)
    # For each side, its share below each value, where a tie counts half.
    ties = (np.bincount(place[side], weights[side], len(values)) for side in (positive, ~positive))
    of_positives, of_negatives = ((each.cumsum() - each / 2) / each.cumsum()[-1] for each in ties)
    placements = np.where(positive, of_negatives[place], 1 - of_positives[place])
    area = float(np.average(placements[positive], weights=weights[positive]))
    totals = np.where(positive, weights[positive].sum(), weights[~positive].sum())
    return area, placements, (placements - area) * weights / totals


def _patients_of_each(positive: np.ndarray, patient: np.ndarray) -> list[int]:
    """With the condition, without it, and in all."""
    return [int(np.count_nonzero(np.bincount(patient[side]))) for side in (positive, ~positive, slice(None))]


def auc_difference(
    positive: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    patient: np.ndarray,
    weights: np.ndarray | None = None,
) -> Metric:
    """Of two scores on the same cases, with Obuchowski's variance (1997). One imagined case is ranked anew."""
    patient = pd.factorize(patient)[0]
    cases, controls, patients = _patients_of_each(positive, patient)
    if min(cases, controls) < FEWEST_PATIENTS:
        return fixed(np.nan, patients)
    (before, _, earlier), (after, _, later) = (_placements(positive, each, weights) for each in (old, new))
    imagined = (
        0.5 / min(cases, controls) if weights is None else 0.5 * weights.max() / weights[positive].sum()
    )
    return _with_error(after - before, _variance_of_sum(later - earlier, patient) + imagined**2, patients)


def auc(
    positive: np.ndarray, scores: np.ndarray, patient: np.ndarray, weights: np.ndarray | None = None
) -> Metric:
    """Newcombe's score interval (2006), rescaled to Obuchowski's variance for clustered data (1997).

    With weights, a positive case that nobody labelled may hide among the cases with the lowest scores. So the interval
    is at least as wide as if all were labelled as rarely as those.
    """
    patient = pd.factorize(patient)[0]
    cases, controls, patients = _patients_of_each(positive, patient)
    if min(cases, controls) < FEWEST_PATIENTS:
        return fixed(np.nan, patients)
    area, placements, influence = _placements(positive, scores, weights)

    def variance(at: float) -> float:
        shape = (1 - at) / (2 - at) + at / (1 + at)
        return at * (1 - at) * (1 + ((cases + controls) / 2 - 1) * shape) / (cases * controls)

    scale = 1.0
    if 0 < area < 1:
        erring = [
            int(np.count_nonzero(np.bincount(patient[side & (placements < 1)])))
            for side in (positive, ~positive)
        ]
        scale = _toward(1, _variance_of_sum(influence, patient) / variance(area), min(erring))
    if weights is not None and np.ptp(weights):
        low = scores <= np.median(scores[~positive])
        scale = max(scale, weights[low].mean() / weights[positive].mean())

    def limit(end: float, level: float) -> float:
        start, z = float(np.clip(area, 1e-9, 1 - 1e-9)), special.stdtrit(patients - 1, (1 + level) / 2)
        if abs(end - area) < 1e-8:
            return end
        return optimize.brentq(lambda at: (at - area) ** 2 - z**2 * scale * variance(at), start, end)

    return lambda level=0.95: Interval(area, limit(0, level), limit(1, level), patients)
