"""Estimates where only some cases have a label (Begg and Greenes 1983).

Cases fall into cells by what the device said, which is known for all. Only the share of each cell that is positive
must come from the labels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from .intervals import Metric, fixed, share_of

MOST_UNREPRESENTED = 0.05
_UNEVEN = 0.001
# Among cleared cases, a miss is expected mostly just under the threshold: as this power of the score's rank.
_STEEPNESS, _EVEN_PART = 5, 0.05


class Weights(NamedTuple):
    values: np.ndarray
    """For each labelled case, how many it stands for. 0 if it is left out, and NaN if its cell cannot be estimated."""
    covered: np.ndarray
    """A mask of all cases, without the strata whose labels cannot stand for them."""

    @property
    def are_complete(self) -> bool:
        """Whether they stand for every cell."""
        return bool(np.isclose(self.values.sum(), self.covered.sum()))


def strata_of(
    cell: np.ndarray,
    labelled: np.ndarray,
    chance: np.ndarray,
    patient: np.ndarray,
    places: Sequence[np.ndarray],
) -> np.ndarray:
    """Numbers for groups of cases that got their labels alike. Those that audits drew from are group 0.

    `places` are codes, such as of sites and then of months. A group is split where their labelled shares differ by more
    than chance.
    """
    strata = np.where(np.isfinite(chance) & (chance < 1).any(), 0, 1)
    if len(labelled) == len(cell):
        return strata
    has_label, free = np.isin(np.arange(len(cell)), labelled), np.flatnonzero(np.isnan(chance))
    for place in places:
        for stratum, rows in pd.Series(free).groupby(strata[free]):
            tests = [
                _unevenness(has_label[own], place[own], patient[own]) for _, own in rows.groupby(cell[rows])
            ]
            if any(pvalue < _UNEVEN for pvalue in tests):
                members = strata == stratum
                strata[members] = strata.max() + 1 + pd.factorize(place[members])[0]
    return strata


def _unevenness(has_label: np.ndarray, place: np.ndarray, patient: np.ndarray) -> float:
    """Pearson's p-value, if a patient's cases get their labels together."""
    place, share = pd.factorize(place)[0], has_label.mean()
    sizes, together = np.bincount(place), np.bincount(pd.factorize(patient)[0])
    if len(sizes) < 2 or share in (0, 1):
        return 1
    statistic = ((np.bincount(place, has_label) - share * sizes) ** 2 / sizes).sum() / (share * (1 - share))
    return float(special.chdtrc(len(sizes) - 1, statistic * len(place) / (together @ together)))


def weights_of(cell: np.ndarray, labelled: np.ndarray, chance: np.ndarray, strata: np.ndarray) -> Weights:
    """All arrays but `labelled` are over all cases.

    Args:
        cell: numbered from 0.
        labelled: the positions of those with a label.
        chance: of being drawn. Where it is NaN, the labelled share of such cases in its stratum takes its place.
    """
    cells, known = cell.max(initial=0) + 1, np.isfinite(chance)
    pool = 3 * (strata * cells + cell) + known + (chance < 1)
    inverse = 1 / np.where(known, chance, 1)[labelled]
    sizes = np.bincount(pool)
    sums = np.bincount(pool[labelled], inverse, len(sizes))
    represented, covered = (sums > 0)[pool], np.ones(len(cell), dtype=bool)

    def shares_represented() -> np.ndarray:
        return np.bincount(cell, represented & covered, cells) / np.bincount(cell, covered, cells).clip(1)

    shares = shares_represented()
    lacking = ~represented & ((shares > 0) & (shares < 1 - MOST_UNREPRESENTED))[cell]
    if lacking.any() and (others := ~np.isin(strata, strata[lacking]))[labelled].any():
        covered = others
    shares = shares_represented()[cell[labelled]]
    scale = 1 / np.where(shares >= 1 - MOST_UNREPRESENTED, shares, np.nan)
    values = inverse * sizes[pool[labelled]] / sums[pool[labelled]] * scale
    return Weights(np.where(covered[labelled], values, 0), covered)


def share_in_cell(
    values: np.ndarray,
    patient: np.ndarray,
    weights: np.ndarray,
    *,
    scores: np.ndarray | None = None,
    of_these: bool = False,
) -> Metric:
    """From the cell's labelled cases, however few. With `scores`, the rarer outcome is expected at high ones."""
    if not len(values) or np.isnan(weights).any():
        return fixed(np.nan)
    risk = None if scores is None or np.isnan(scores).any() else _risk_by_rank(scores, weights)
    return share_of(values, pd.factorize(patient)[0], weights, risk=risk, of_these=of_these)


def _risk_by_rank(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    place = np.unique(scores, return_inverse=True)[1]
    tied = np.bincount(place, weights) / weights.sum()
    rank = (tied.cumsum() - tied / 2)[place]
    return (1 - _EVEN_PART) * (_STEEPNESS + 1) * rank**_STEEPNESS + _EVEN_PART


def share_of_cases(chosen: np.ndarray, patient: np.ndarray, *, of_these: bool = False) -> Metric:
    """Of something that is known for every case. Of no cases, it is 0."""
    if of_these or not len(chosen):
        return fixed(float(chosen.mean()) if len(chosen) else 0)
    return share_of(chosen, pd.factorize(patient)[0])
