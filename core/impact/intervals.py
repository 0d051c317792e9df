"""Confidence intervals that respect patients and keep their width at 0 and 100%."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats

from ..shift.result import FEWEST_PATIENTS

# How many patients' worth of belief that one patient's images are all alike, before the data speaks.
_PRIOR_PATIENTS = 3


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float
    patients: int

    @classmethod
    def not_estimable(cls, patients: int) -> "Interval":
        return cls(np.nan, np.nan, np.nan, patients)


def _sums(values: np.ndarray, patient: np.ndarray) -> np.ndarray:
    return np.bincount(np.unique(patient, return_inverse=True)[1], values)


def _variance_of_mean(values: np.ndarray, patient: np.ndarray) -> float:
    residuals = _sums(values - values.mean(), patient)
    return float(residuals @ residuals) / len(values) ** 2 * len(residuals) / (len(residuals) - 1)


def _toward(worst: float, observed: float, informative_patients: int) -> float:
    return (informative_patients * observed + _PRIOR_PATIENTS * worst) / (
        informative_patients + _PRIOR_PATIENTS
    )


def proportion(values: np.ndarray, patient: np.ndarray, level: float = 0.95) -> Interval:
    """The mean of values from 0 to 1, with Wilson's interval at the effective number of images.

    The design effect can be learned only from patients with the rarer outcome. Where they are few, it leans
    toward the worst case, in which each patient counts as one image.
    """
    values = values.astype(float)
    sizes = _sums(np.ones(len(values)), patient)
    if len(sizes) < FEWEST_PATIENTS:
        return Interval.not_estimable(len(sizes))
    mean, worst = float(values.mean()), float(sizes @ sizes / len(values))
    independent = mean * (1 - mean) / len(values)
    observed = np.clip(_variance_of_mean(values, patient) / independent, 1, worst) if independent else worst
    informative = min(np.count_nonzero(_sums(values, patient)), np.count_nonzero(_sums(1 - values, patient)))
    images = len(values) / _toward(worst, observed, int(informative))
    z = stats.norm.ppf((1 + level) / 2)
    centre = (mean + z**2 / (2 * images)) / (1 + z**2 / images)
    half = z * np.sqrt(mean * (1 - mean) / images + z**2 / (4 * images**2)) / (1 + z**2 / images)
    return Interval(
        mean, float(np.clip(centre - half, 0, mean)), float(np.clip(centre + half, mean, 1)), len(sizes)
    )


def patient_proportion(values: np.ndarray, patient: np.ndarray, level: float = 0.95) -> Interval:
    """`proportion` with each patient counting once, by the mean of their images."""
    means = pd.Series(values).groupby(patient).mean()
    return proportion(means.to_numpy(), means.index.to_numpy(), level)


def signed_mean(values: np.ndarray, patient: np.ndarray, level: float = 0.95) -> Interval:
    """The mean of values from -1 to 1. One imagined patient at either end keeps rare errors in view."""
    patients = len(np.unique(patient))
    if patients < FEWEST_PATIENTS:
        return Interval.not_estimable(patients)
    variance = _variance_of_mean(values, patient) + 1 / patients**2
    mean, half = float(values.mean()), stats.t.ppf((1 + level) / 2, patients - 1) * np.sqrt(variance)
    return Interval(mean, max(mean - half, -1), min(mean + half, 1), patients)


def auc(positive: np.ndarray, scores: np.ndarray, patient: np.ndarray, level: float = 0.95) -> Interval:
    """Newcombe's score interval (2006), rescaled to Obuchowski's variance for clustered data (1997)."""
    cases, controls = len(np.unique(patient[positive])), len(np.unique(patient[~positive]))
    patients = len(np.unique(patient))
    if min(cases, controls) < FEWEST_PATIENTS:
        return Interval.not_estimable(patients)
    ranks, placements = stats.rankdata(scores), np.empty(len(scores))
    placements[positive] = (ranks[positive] - stats.rankdata(scores[positive])) / (~positive).sum()
    placements[~positive] = 1 - (ranks[~positive] - stats.rankdata(scores[~positive])) / positive.sum()
    area = float(placements[positive].mean())
    influence = _sums((placements - area) / np.where(positive, positive.sum(), (~positive).sum()), patient)

    def variance(at: float) -> float:
        shape = (1 - at) / (2 - at) + at / (1 + at)
        return at * (1 - at) * (1 + ((cases + controls) / 2 - 1) * shape) / (cases * controls)

    scale = 1.0
    if 0 < area < 1:
        erring = [len(np.unique(patient[side & (placements < 1)])) for side in (positive, ~positive)]
        scale = _toward(1, influence @ influence * patients / (patients - 1) / variance(area), min(erring))
    z = stats.t.ppf((1 + level) / 2, patients - 1)

    def limit(end: float) -> float:
        start = float(np.clip(area, 1e-9, 1 - 1e-9))
        if abs(end - area) < 1e-8:
            return end
        return optimize.brentq(lambda at: (at - area) ** 2 - z**2 * scale * variance(at), start, end)

    return Interval(area, limit(0), limit(1), patients)
