"""The mix of attributes in the deployment set: counted if its table has them, otherwise read from images."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ....stats.intervals import Interval, patient_proportion, proportion
from ....stats.limits import FEWEST_PATIENTS
from ....stats.pairing import Pair
from ....stats.probes import Probes, Target, group_names
from ..result import Expectation, Mix

_RESAMPLES = 1000
_COUNTED_FROM = 0.9
_PERSONAL = ("sex", "age")


@dataclass(frozen=True)
class MixChange:
    mix: Mix
    target: Target
    signal: np.ndarray
    """For each row of the pair, the value whose mean moves with the attribute."""
    resampled: np.ndarray
    """Deployment minus reference, in each bootstrap resample."""


def counting_unit(pair: Pair, column: str) -> str:
    """'patients' if the column describes them, as sex does, or else 'images'. Either can be recounted by hand."""
    codes, names = pd.factorize(group_names(pair.pooled.attributes[column]))
    units, codes = pair.unit[codes >= 0], codes[codes >= 0]
    personal = column in _PERSONAL or len(pd.unique(units)) < len(units)
    one_each = len(pd.unique(units * len(names) + codes)) == len(pd.unique(units))
    return "patients" if personal and one_each else f"{pair.pooled.unit}s"


def counted_share(
    pair: Pair, inside: np.ndarray, rows: np.ndarray, counts: str, level: float = 0.95
) -> Interval:
    """Of these rows' patients or images, the share that is inside."""
    share = patient_proportion if counts == "patients" else proportion
    return share(inside[rows], pair.patient[rows], level)


class Bootstrap:
    """Resamples the patients of each side. The first resample is the data itself."""

    def __init__(self, pair: Pair, rng: np.random.Generator) -> None:
        self._pair = pair
        self._unit = pd.factorize(pair.unit)[0]
        self._times = rng.standard_exponential((_RESAMPLES + 1, self._unit.max() + 1), dtype=np.float32)
        self._times[0] = 1

    def mean(self, values: np.ndarray, deployed: bool, counts: str) -> np.ndarray:
        """Over one side's patients or images with a known value."""
        weight = (self._pair.deployed == deployed) * np.isfinite(values).astype(float)
        if counts == "patients":
            weight /= np.bincount(self._unit, weight).clip(min=1)[self._unit]
        sums = [np.bincount(self._unit, weight * part) for part in (np.nan_to_num(values), 1)]
        totals = self._times @ np.array(sums, dtype=np.float32).T
        return totals[:, 0].astype(float) / totals[:, 1]

    def slope(self, values: np.ndarray, on: np.ndarray, counts: str) -> np.ndarray:
        """How `values` change with `on`, in the reference."""
        on = np.where(np.isfinite(values), on, np.nan)
        on, values = on - np.nanmean(on[~self._pair.deployed]), np.where(np.isfinite(on), values, np.nan)
        mean = partial(self.mean, deployed=False, counts=counts)
        mean_on = mean(on)
        return (mean(values * on) - mean(values) * mean_on) / np.maximum(mean(on**2) - mean_on**2, 1e-30)


def changes(pair: Pair, probes: Probes, bootstrap: Bootstrap) -> list[MixChange]:
    found = []
    units = {column: counting_unit(pair, column) for column in {target.column for target in probes.targets}}
    scores = probes.scores
    for target, score, revealed in zip(probes.targets, scores.T, probes.revealed, strict=True):
        counts = units[target.column]
        before = bootstrap.mean(target.values, False, counts)
        mix = Mix(target.column, target.group, "hidden", float(before[0]), counts=counts)
        known = np.isfinite(target.values) & pair.deployed
        recorded = target.column in pair.pooled.counted and len(set(pair.patient[known])) >= FEWEST_PATIENTS
        if recorded or known.sum() >= _COUNTED_FROM * pair.deployed.sum():
            basis, signal = "counted", np.where(np.isfinite(target.values), target.values, before[0])
            moved = bootstrap.mean(target.values, True, counts) - before
        elif revealed:
            # A probe shows only a part of any change; dividing by its slope corrects for its errors.
            basis, signal = "estimated", score
            gap = bootstrap.mean(score, True, counts) - bootstrap.mean(score, False, counts)
            moved = gap / np.maximum(bootstrap.slope(score, target.values, counts), 1e-12)
        else:
            found.append(MixChange(mix, target, np.zeros(len(score)), 0 * before))
            continue
        possible = (
            (0, 1) if target.group is not None else (np.nanmin(target.values), np.nanmax(target.values))
        )
        after = np.clip(before + moved, *possible)
        now, low, high = after[0], *np.percentile(after[1:], (2.5, 97.5))
        if basis == "counted" and target.group is not None:
            # Unlike the bootstrap's, this interval keeps its width at 0 and 100%.
            _, low, high, _ = np.nan_to_num(counted_share(pair, target.values, known, counts))
        mix = replace(mix, basis=basis, deployment=float(now), low=float(low), high=float(high))
        found.append(MixChange(mix, target, signal, after - before))
    return found


def expected_accuracy(change: MixChange, correct: np.ndarray, bootstrap: Bootstrap) -> Expectation:
    """The share of reference images that the model gets right, reweighted to the new mix of one attribute."""
    before = bootstrap.mean(correct, False, "images")
    slope = bootstrap.slope(correct, change.target.values, "images")
    after = np.clip(before + slope * change.resampled, 0, 1)
    low, high = np.percentile(after[1:], (2.5, 97.5))
    return Expectation(change.mix.column, float(before[0]), float(after[0]), float(low), float(high))
