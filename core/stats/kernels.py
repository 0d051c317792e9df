"""Distances, kernels and principal components."""

from functools import cached_property

import numpy as np

from ..errors import InputError
from ..networks.arrays import (
    Array,
    array,
    as_floats,
    beside,
    cholesky,
    library_of,
    placed,
    smallest,
    solved,
    weighted_sums,
)

_BLOCK = 2048
_MEDIAN_FROM = 256
_NEIGHBOURHOODS = 128


def squared_lengths(rows: Array) -> Array:
    return library_of(rows).einsum("ij,ij->i", rows, rows)


def squared_distances(first: Array, second: Array) -> Array:
    return (squared_lengths(first)[:, None] + squared_lengths(second) - 2 * (first @ second.T)).clip(min=0)


def nearest(
    queries: Array, points: Array, count: int, *, groups: tuple[np.ndarray, np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances to each query's nearest points, and their rows. It never picks one of its own group.

    Works in blocks, so that points may stay uint8 and memory stays bounded.
    """

    def block(values: Array, start: int) -> Array:
        return as_floats(placed(values[start : start + _BLOCK]))

    # Distances from a nearby origin lose fewer digits.
    origin = block(queries, 0).mean(0)
    distances, rows = np.empty((len(queries), count), np.float32), np.empty((len(queries), count), np.intp)
    for first in range(0, len(queries), _BLOCK):
        asked = slice(first, first + _BLOCK)
        asking, kept, places = block(queries, first) - origin, [], []
        doubled = -2 * asking
        for start in range(0, len(points), _BLOCK):
            offered = block(points, start) - origin
            if not np.isfinite(array(lengths := squared_lengths(offered))).all():
                raise InputError(
                    "The features hold a value that is not a finite number. Remove or replace it."
                )
            partial = doubled @ offered.T
            partial += lengths
            if groups:
                partial[placed(groups[0][asked])[:, None] == placed(groups[1][start : start + _BLOCK])] = (
                    np.inf
                )
            values, columns = smallest(partial, min(count, len(offered)))
            kept.append(array(values))
            places.append(array(columns) + start)
        values, columns = smallest(np.hstack(kept), count)
        distances[asked] = (values + array(squared_lengths(asking))[:, None]).clip(min=0)
        rows[asked] = np.take_along_axis(np.hstack(places), columns, 1)
    return distances, rows


def median_distance(squared: Array) -> float:
    """The median squared distance between different rows; of evenly spaced rows, where there are many."""
    step = max(len(squared) // _MEDIAN_FROM, 1)
    some = array(squared[::step, ::step])
    return max(float(np.median(some[~np.eye(len(some), dtype=bool)])), 1e-12)


class Spread:
    """How rows lie around their mean. It holds the products that several statistics share."""

    def __init__(self, features: Array) -> None:
        self.centred = features - features.mean(0)
        # Either side's products give the same answers, and the smaller system is solved sooner.
        self._few_rows = len(features) < features.shape[1]
        self._products = self.gram if self._few_rows else self.centred.T @ self.centred

    @cached_property
    def gram(self) -> Array:
        return self.centred @ self.centred.T

    def gaussian_kernel(self) -> Array:
        lengths, squared = self.gram.diagonal(), -2 * self.gram
        squared += lengths
        squared += lengths[:, None]
        squared *= -1 / median_distance(squared)
        library = library_of(squared)
        return library.exp(library.clip(squared, max=0, out=squared), out=squared)

    def whitened_products(self, floor: float, directions: Array | None = None) -> Array:
        """Of each row with each direction, or with each row, once variances above `floor` are evened out."""
        factor = cholesky(self._products / len(self.centred), floor)
        if self._few_rows:
            return solved(factor, self.gram if directions is None else self.centred @ directions.T)
        if directions is not None:
            return self.centred @ solved(factor, directions.T)
        whitened = solved(factor, self.centred.T, half=True)
        return whitened.T @ whitened


def cosines(products: Array) -> Array:
    """In place. Without their lengths, a few odd images no longer drown the others."""
    lengths = products.diagonal().clip(min=1e-12) ** 0.5
    products /= lengths
    products /= lengths[:, None]
    return products


def neighbourhoods(likeness: Array, patient: np.ndarray, rng: np.random.Generator) -> Array:
    """A column for each of some random rows: how far every row belongs to its cluster.

    That starts as its nearest twentieth, and spreads from neighbour to neighbour, so it fills a cluster of any shape.
    """
    apart, size = -likeness, max(len(patient) // 20, 3)
    apart[beside(apart, patient)[:, None] == beside(apart, patient)] = np.inf
    near = array(smallest(apart, size)[1])
    starts = near[rng.permutation(len(patient))[:_NEIGHBOURHOODS]]
    members = np.zeros((len(patient), len(starts)))
    np.put_along_axis(members, starts.T, 1, axis=0)
    spread = beside(likeness, members)
    for _ in range(2):
        spread = weighted_sums(
            spread, near.ravel(), np.arange(0, near.size, size), np.full(near.size, 1 / size)
        )
    return spread**0.5


def cholesky_factor(features: Array, floor: float) -> Array:
    """Of the covariance, with `floor` added to every variance."""
    centred = features - features.mean(0)
    return cholesky(centred.T @ centred / len(centred), floor)


def principal_components(features: Array, count: int, rng: np.random.Generator) -> Array:
    """Each row's scores, by subspace iteration."""
    centred, linalg = features - features.mean(0), library_of(features).linalg
    basis = beside(features, rng.standard_normal((centred.shape[1], count + 6)))
    for _ in range(5):
        basis = linalg.qr(((centred @ basis).T @ centred).T).Q
    scores = centred @ basis
    return (scores @ linalg.eigh(-scores.T @ scores).eigenvectors)[:, :count]
