"""Estimates where only some cases have a label (Begg and Greenes 1983).

Cases fall into cells by what the device said, which is known for all. Only the share of each cell that is positive
must come from the labels.
"""

import numpy as np
import pandas as pd

from .intervals import Metric, fixed, share_of

MOST_UNREPRESENTED = 0.05
# Among cleared cases, a miss is expected mostly just under the threshold: as this power of the score's rank.
_STEEPNESS, _EVEN_PART = 5, 0.05


def weights_of(cell: np.ndarray, labelled: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """For each labelled case, how many of its cell it stands for. NaN where the labels cannot stand for the cell.

    Args:
        cell: for all cases, numbered from 0.
        labelled: the positions of those with a label.
        chance: for all cases, of being drawn. Where it is NaN, the labelled share of such cases takes its place.
    """
    known = np.isfinite(chance)
    pool = 3 * cell + known + (chance < 1)
    inverse = 1 / np.where(known, chance, 1)[labelled]
    sizes = np.bincount(pool, minlength=3 * (cell.max(initial=0) + 1))
    sums = np.bincount(pool[labelled], inverse, len(sizes))
    cases, represented = (
        each.reshape(-1, 3).sum(axis=1)[cell[labelled]] for each in (sizes, sizes * (sums > 0))
    )
    weights = inverse * sizes[pool[labelled]] / sums[pool[labelled]] * cases / represented
    return np.where(represented >= (1 - MOST_UNREPRESENTED) * cases, weights, np.nan)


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
