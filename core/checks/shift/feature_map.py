"""How far apart two sets are, and which images show it."""

import numpy as np

from ...networks.arrays import library_of, placed, weighted_sums
from ...stats.kernels import nearest, principal_components
from ...stats.pairing import Pair
from ...stats.probes import centred_within_folds, cross_fitted
from .result import FeatureMap

_POINTS_A_SIDE = 600
_EXAMPLES = 6
_NEIGHBOURS = 4
_NEIGHBOURS_FROM = 4000


def separability(pair: Pair) -> float:
    """The AUC of a cross-validated linear classifier between the sets, each patient counting once."""
    patients = np.bincount(pair.deployed, pair.weight)
    balanced = pair.weight * (patients.min() / patients)[pair.deployed.astype(int)]
    # It learns from each patient's average, which is a far smaller system to solve, and scores single images.
    _, first, unit = np.unique(pair.unit, return_index=True, return_inverse=True)
    order = np.argsort(unit, kind="stable")
    averages = weighted_sums(
        pair.features, order, np.searchsorted(unit[order], range(len(first))), pair.weight[order]
    )
    rows = np.r_[first, np.arange(len(unit))]
    teaching = np.r_[(balanced / pair.weight)[first], np.zeros(len(unit))]
    sides = pair.deployed[rows, None].astype(float)
    scores = cross_fitted(
        library_of(averages).concat([averages, pair.features]), sides, teaching, pair.even_fold[rows]
    )
    scores = centred_within_folds(scores[len(first) :], balanced, pair.even_fold)
    values, position = np.unique(scores, return_inverse=True)
    reference, deployment = (
        np.bincount(position.ravel(), pair.weight * (pair.deployed == side), len(values)) / patients[side]
        for side in (0, 1)
    )
    return float(deployment @ (reference.cumsum() - reference / 2))


def feature_map(pair: Pair, rng: np.random.Generator) -> FeatureMap:
    reference, deployment = (rng.permutation(np.flatnonzero(pair.deployed == side)) for side in (False, True))
    shown = np.concatenate([reference[:_POINTS_A_SIDE], deployment[:_POINTS_A_SIDE]])
    components = principal_components(pair.features[placed(shown)], 2, rng)
    points = [(round(x, 3), round(y, 3)) for x, y in components.tolist()]
    distances = _distance_to(pair, deployment, reference[:_NEIGHBOURS_FROM])
    ranked = deployment[np.argsort(distances, kind="stable")]
    examples = min(_EXAMPLES, len(ranked) // 2)
    first_deployed = min(len(reference), _POINTS_A_SIDE)
    return FeatureMap(
        points[:first_deployed],
        points[first_deployed:],
        most_typical=pair.pictures_of(ranked, examples),
        least_typical=pair.pictures_of(ranked[::-1], examples),
    )


def _distance_to(pair: Pair, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean squared distance from each of `rows` to its nearest `others` of other patients."""
    groups = pair.patient[rows], pair.patient[others]
    squared, _ = nearest(
        pair.features[placed(rows)], pair.features[placed(others)], _NEIGHBOURS, groups=groups
    )
    return squared.mean(1)
