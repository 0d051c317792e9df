"""The cumulative spectral gradient (Branchaud-Charron et al., CVPR 2019), and a test beside it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...errors import InputError
from ...stats.kernels import nearest
from ...stats.pairing import pair_up
from ...stats.permutation import Permutations, TooFewPatientsError, pvalue
from ...stats.sample import Sample

_TESTED_A_SIDE = 500
_NEIGHBOURS = 10
# Enough for a p-value to pass a correction for 50 classes and the whole.
_PERMUTATIONS = 1199


@dataclass(frozen=True)
class Csg:
    score: float
    """From 0, for classes that are fully apart, to K - 1 at most. With two sets as the classes, 1 is alike."""
    classes: list
    shares: np.ndarray = field(repr=False)
    """S: row i is the share of class i's neighbours that are in each class."""
    similarity: np.ndarray = field(repr=False)
    """W: 1 minus the Bray-Curtis distance between the rows of S."""
    spectrum: np.ndarray = field(repr=False)
    """The eigenvalues of W's Laplacian."""


def csg(
    features: ArrayLike,
    labels: ArrayLike,
    samples: int = 250,
    neighbours: int = 10,
    seed: int = 0,
    *,
    patients: ArrayLike | None = None,
) -> Csg:
    """How much classes overlap: the cumulative spectral gradient (Branchaud-Charron et al., CVPR 2019).

    It sums the running maximum of the scaled gaps in the spectrum of the classes' similarity graph.
    `features` has a row an image, in any further shape. Up to `samples` images a class look for their nearest
    `neighbours` among all the others; with `patients`, among those of other patients.

    >>> csg([0, 1, 2, 10, 11, 12], ["a", "a", "a", "b", "b", "b"], neighbours=2).score
    0.0
    """
    values = np.asarray(features)
    values = values.reshape(len(values), -1)
    label, classes = pd.factorize(np.ravel(labels), sort=True)
    groups = np.arange(len(label)) if patients is None else pd.factorize(np.ravel(patients))[0]
    if not len(values) == len(label) == len(groups) or label.min(initial=0) < 0:
        raise InputError(
            f"CSG needs one label for each of the {len(values):,} rows of features, and none missing."
        )
    available = len(label) - np.bincount(groups, minlength=1).max()
    if len(classes) < 2 or samples < 1 or not 1 <= neighbours <= available:
        raise InputError(
            f"CSG needs two or more classes, a sample of 1 or more, and from 1 to {available} neighbours; it got "
            f"{len(classes)}, {samples} and {neighbours}."
        )
    rng = np.random.default_rng(seed)
    queries = np.concatenate(
        [rng.permutation(np.flatnonzero(label == k))[:samples] for k in range(len(classes))]
    )
    found = nearest(values[queries], values, neighbours, groups=(groups[queries], groups))[1]
    shares = np.zeros((len(classes), len(classes)))
    np.add.at(shares, (label[queries, None], label[found]), 1)
    shares /= shares.sum(axis=1, keepdims=True)
    similarity = 1 - np.array([np.abs(shares - row).sum(axis=1) for row in shares]) / 2
    spectrum = np.linalg.eigvalsh(np.diag(similarity.sum(axis=1)) - similarity)
    gaps = np.diff(spectrum) / np.arange(len(classes), 1, -1)
    return Csg(float(np.maximum.accumulate(gaps).sum()), classes.tolist(), shares, similarity, spectrum)


def csg_between(
    first: Sample, second: Sample, rng: np.random.Generator, *, balanced: bool, repeats: int
) -> np.ndarray:
    """Two-class CSG on several random draws. Unequal sizes hide shifts, so `balanced` trims the larger side."""
    size, scores = min(len(first), len(second)), []
    for _ in range(repeats):
        # A tenth is left out of each draw, so that the spread reflects both sides.
        kept = [
            _some_patients(side, 0.9 * (size if balanced else len(side)), rng) for side in (first, second)
        ]
        features = np.concatenate([first.features[kept[0]], second.features[kept[1]]])
        patients = np.concatenate([first.patients[kept[0]], second.patients[kept[1]]])
        side = np.repeat([0, 1], [len(rows) for rows in kept])
        others = len(side) - pd.Series(patients).value_counts().max()
        neighbours, seed = min(_NEIGHBOURS, others), int(rng.integers(2**32))
        scores.append(csg(features, side, neighbours=neighbours, seed=seed, patients=patients).score)
    return np.array(scores)


def _some_patients(sample: Sample, images: float, rng: np.random.Generator) -> np.ndarray:
    codes = pd.factorize(sample.patients)[0]
    return np.argsort(rng.permutation(codes.max() + 1)[codes], kind="stable")[: round(images)]


class NeighbourTest(NamedTuple):
    pvalue: float | None = None
    """None with too few patients."""
    distance: float | None = None
    """0 if neighbours come from both sides as by chance, and 1 if those of one side all come from a single side."""


def neighbour_test(first: Sample, second: Sample, rng: np.random.Generator) -> NeighbourTest:
    """A permutation test of the two rows of S themselves.

    CSG sees only their difference. A noisy image is nearer to clean images than to other noisy ones, so
    under noise both rows move together and CSG stays at 1.
    """
    pair = pair_up(first, second, rng, most_tested=_TESTED_A_SIDE)
    try:
        permutations = Permutations(pair.shuffles(_PERMUTATIONS, rng), alpha=0.05)
    except TooFewPatientsError:
        return NeighbourTest()
    features, patient = pair.pooled.features[pair.tested], pair.patient[pair.tested]
    neighbours = min(_NEIGHBOURS, len(patient) - int(np.bincount(patient).max()))
    found = nearest(features, features, neighbours, groups=(patient, patient))[1]
    np.put_along_axis(graph := np.zeros((len(found),) * 2, np.float32), found, 1 / neighbours, 1)
    shares = permutations.neighbour_shares(graph)
    usual = shares.mean(axis=0)
    moves = shares - usual
    room = np.where(moves[0] > 0, 1 - usual, usual).clip(min=1e-9)
    statistics = np.einsum("bi,ij,bj->b", moves, np.linalg.pinv(np.cov(moves.T), 1e-8), moves)
    return NeighbourTest(pvalue(statistics), min(float((np.abs(moves[0]) / room).max()), 1))
