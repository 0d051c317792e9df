"""Confidence intervals that respect patients and keep their width at 0 and 100%."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, Protocol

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


def weighted_sum(metrics: Sequence[Metric], weights: Sequence[float] | np.ndarray) -> Metric:
    """Of independent values, by recovering each one's variance from its limits (Zou and Donner 2008)."""

    def interval(level: float = 0.95) -> Interval:
        parts = np.array([metric(level) for metric in metrics])
        terms = parts[:, :3] * np.asarray(weights)[:, None]
        down, up = (np.linalg.norm(end - terms[:, 0]) for end in (terms.min(axis=1), terms.max(axis=1)))
        total = float(terms[:, 0].sum())
        return Interval(total, total - float(down), total + float(up), int(parts[:, 3].sum()))

    return interval


def _variance_of_mean(values: np.ndarray, patient: np.ndarray) -> float:
    """Patients are numbered from 0, without gaps."""
    residuals = np.bincount(patient, values - values.mean())
    return float(residuals @ residuals) / len(values) ** 2 * len(residuals) / (len(residuals) - 1)


def _toward(worst: float, observed: float, informative: int) -> float:
    return (informative * observed + _PRIOR_PATIENTS * worst) / (informative + _PRIOR_PATIENTS)


def proportion(values: np.ndarray, patient: np.ndarray, level: float = 0.95) -> Interval:
    return measured_proportion(values, patient)(level)


def measured_proportion(values: np.ndarray, patient: np.ndarray) -> Metric:
    """The mean of values from 0 to 1, with Wilson's interval at the effective number of images.

    The design effect can be learned only from patients with the rarer outcome. Where they are few, it leans
    toward the worst case, in which each patient counts as one image.
    """
    values, patient = values.astype(float), pd.factorize(patient)[0]
    sizes = np.bincount(patient).astype(float)
    if len(sizes) < FEWEST_PATIENTS:
        return fixed(np.nan, len(sizes))
    mean, worst = float(values.mean()), float(sizes @ sizes / len(values))
    independent = mean * (1 - mean) / len(values)
    observed = np.clip(_variance_of_mean(values, patient) / independent, 1, worst) if independent else worst
    informative = min(np.count_nonzero(np.bincount(patient, each)) for each in (values, 1 - values))
    images = len(values) / _toward(worst, observed, int(informative))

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


def signed_mean(values: np.ndarray, patient: np.ndarray) -> Metric:
    """The mean of values from -1 to 1. One imagined patient at either end keeps rare errors in view."""
    patient, names = pd.factorize(patient)
    patients = len(names)
    if patients < FEWEST_PATIENTS:
        return fixed(np.nan, patients)
    mean, error = float(values.mean()), np.sqrt(_variance_of_mean(values, patient) + 1 / patients**2)

    def interval(level: float = 0.95) -> Interval:
        half = special.stdtrit(patients - 1, (1 + level) / 2) * error
        return Interval(mean, max(mean - half, -1), min(mean + half, 1), patients)

    return interval


def auc(positive: np.ndarray, scores: np.ndarray, patient: np.ndarray) -> Metric:
    """Newcombe's score interval (2006), rescaled to Obuchowski's variance for clustered data (1997)."""
    patient = pd.factorize(patient)[0]
    cases, controls, patients = (
        np.count_nonzero(np.bincount(each)) for each in (patient[positive], patient[~positive], patient)
    )
    if min(cases, controls) < FEWEST_PATIENTS:
        return fixed(np.nan, int(patients))
    values, place = np.unique(scores, return_inverse=True)
    # For each side, its share below each value, where a tie counts half.
    ties = (np.bincount(place[side], minlength=len(values)) for side in (positive, ~positive))
    of_positives, of_negatives = ((each.cumsum() - each / 2) / each.sum() for each in ties)
    placements = np.where(positive, of_negatives[place], 1 - of_positives[place])
    area = float(placements[positive].mean())
    influence = np.bincount(
        patient, (placements - area) / np.where(positive, positive.sum(), (~positive).sum())
    )

    def variance(at: float) -> float:
        shape = (1 - at) / (2 - at) + at / (1 + at)
        return at * (1 - at) * (1 + ((cases + controls) / 2 - 1) * shape) / (cases * controls)

    scale = 1.0
    if 0 < area < 1:
        erring = [
            int(np.count_nonzero(np.bincount(patient[side & (placements < 1)])))
            for side in (positive, ~positive)
        ]
        scale = _toward(1, influence @ influence * patients / (patients - 1) / variance(area), min(erring))

    def limit(end: float, level: float) -> float:
        start, z = float(np.clip(area, 1e-9, 1 - 1e-9)), special.stdtrit(patients - 1, (1 + level) / 2)
        if abs(end - area) < 1e-8:
            return end
        return optimize.brentq(lambda at: (at - area) ** 2 - z**2 * scale * variance(at), start, end)

    return lambda level=0.95: Interval(area, limit(0, level), limit(1, level), int(patients))
