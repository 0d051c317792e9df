"""Distances, kernels and principal components."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch

from ..errors import InputError
from ..networks.device import array, device, tensor

_BLOCK = 2048
_STRIP = 256
_MEDIAN_FROM = 512
_NEIGHBOURHOODS = 128


def squared_distances(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    lengths = first.square().sum(1, keepdim=True) + second.square().sum(1)
    return torch.addmm(lengths, first, second.T, alpha=-2).clamp(min=0)


def nearest(
    queries: np.ndarray | torch.Tensor,
    points: np.ndarray | torch.Tensor,
    count: int,
    *,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances to each query's nearest points, and their rows. It never picks one of its own group.

    Works in blocks, so that points may stay uint8 and memory stays bounded.
    """

    def block(values: np.ndarray | torch.Tensor, start: int) -> torch.Tensor:
        part = values[start : start + _BLOCK]
        return (part.to(device()) if isinstance(part, torch.Tensor) else tensor(part)).float()

    # Distances from a nearby origin lose fewer digits.
    origin = block(queries, 0).mean(0)
    distances, rows = np.empty((len(queries), count), np.float32), np.empty((len(queries), count), np.intp)
    for first in range(0, len(queries), _BLOCK):
        asked = slice(first, first + _BLOCK)
        asking, kept, places = block(queries, first) - origin, [], []
        for start in range(0, len(points), _BLOCK):
            offered = block(points, start) - origin
            lengths = torch.linalg.vector_norm(offered, dim=1).square()
            partial = torch.addmm(lengths, asking, offered.T, alpha=-2)
            if not lengths.isfinite().all():
                raise InputError(
                    "The features hold a value that is not a finite number. Remove or replace it."
                )
            if groups:
                own = tensor(groups[0][asked])[:, None] == tensor(groups[1][start : start + _BLOCK])
                partial.masked_fill_(own, torch.inf)
            best = partial.topk(min(count, len(offered)), largest=False)
            kept.append(best.values)
            places.append(best.indices + start)
        best = torch.cat(kept, dim=1).topk(count, largest=False)
        distances[asked] = array((best.values + asking.square().sum(1, keepdim=True)).clamp(min=0))
        rows[asked] = array(torch.cat(places, dim=1).gather(1, best.indices))
    return distances, rows


def median_distance(squared: torch.Tensor) -> torch.Tensor:
    """The median squared distance between different rows; of evenly spaced rows, where there are many."""
    step = max(len(squared) // _MEDIAN_FROM, 1)
    some = squared[::step, ::step]
    return some[~torch.eye(len(some), dtype=torch.bool, device=some.device)].median().clamp(min=1e-12)


def row_products(rows: torch.Tensor) -> torch.Tensor:
    """rows @ rows.T. torch does not notice that it is symmetric, so the blocks below the diagonal are copied."""
    products = rows.new_empty((len(rows), len(rows)))
    for start in range(0, len(rows), _STRIP):
        end = start + _STRIP
        torch.mm(rows[start:end], rows[start:].T, out=products[start:end, start:])
        products[end:, start:end] = products[start:end, end:].T
    return products


class Spread:
    """How rows lie around their mean. It holds the products that several statistics share."""

    def __init__(self, features: torch.Tensor) -> None:
        self.centred = features - features.mean(0)
        # Either side's products give the same answers, and the smaller system is solved sooner.
        self._few_rows = len(features) < features.shape[1]
        self._moments = (self.gram if self._few_rows else row_products(self.centred.T)) / len(features)

    @cached_property
    def gram(self) -> torch.Tensor:
        return row_products(self.centred)

    def gaussian_kernel(self) -> torch.Tensor:
        lengths = self.gram.diagonal()
        squared = (lengths[:, None] + lengths).sub_(self.gram, alpha=2).clamp_(min=0)
        return squared.div_(-median_distance(squared)).exp_()

    def whitened_products(self, floor: float, directions: torch.Tensor | None = None) -> torch.Tensor:
        """Of each row with each direction, or with each row, once variances above `floor` are evened out."""
        factor = _floored_factor(self._moments.clone(), floor)
        if self._few_rows:
            products = self.gram if directions is None else self.centred @ directions.T
            return torch.cholesky_solve(products, factor)
        if directions is not None:
            return self.centred @ torch.cholesky_solve(directions.T, factor)
        return row_products(torch.linalg.solve_triangular(factor, self.centred.T, upper=False).T)


def cosines(products: torch.Tensor) -> torch.Tensor:
    """In place. Without their lengths, a few odd images no longer drown the others."""
    lengths = products.diagonal().clamp(min=1e-12).sqrt()
    return products.div_(lengths).div_(lengths[:, None])


def neighbourhoods(likeness: torch.Tensor, patient: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
    """A column for each of some random rows: how far every row belongs to its cluster.

    That starts as its nearest twentieth, and spreads from neighbour to neighbour, so it fills a cluster of any shape.
    """
    own = tensor(patient)[:, None] == tensor(patient)
    near = likeness.masked_fill(own, -torch.inf).topk(max(len(patient) // 20, 3), sorted=False).indices
    starts = near[tensor(rng.permutation(len(patient))[:_NEIGHBOURHOODS])]
    members = likeness.new_zeros((len(patient), len(starts))).scatter_(0, starts.T, 1)
    for _ in range(2):
        members = torch.nn.functional.embedding_bag(near, members)
    return members.sqrt()


def _floored_factor(moments: torch.Tensor, floor: float) -> torch.Tensor:
    moments.diagonal().add_(floor)
    return torch.linalg.cholesky(moments)


def cholesky_factor(features: torch.Tensor, floor: float) -> torch.Tensor:
    """Of the covariance, with `floor` added to every variance."""
    centred = features - features.mean(0)
    return _floored_factor(centred.T @ centred / len(centred), floor)


def whitening(features: torch.Tensor, floor: float) -> Callable[[torch.Tensor], torch.Tensor]:
    """A map of rows under which directions with a variance above `floor` all have about the same."""
    factor = cholesky_factor(features, floor)
    return lambda rows: torch.linalg.solve_triangular(factor, rows.T, upper=False).T


def principal_components(features: torch.Tensor, count: int, rng: np.random.Generator) -> torch.Tensor:
    """Each row's scores, by subspace iteration. torch's own would draw from the global generator."""
    centred = features - features.mean(0)
    basis = tensor(rng.standard_normal((centred.shape[1], count + 6)))
    for _ in range(5):
        basis = torch.linalg.qr(centred.T @ (centred @ basis)).Q
    scores = centred @ basis
    return (scores @ torch.linalg.eigh(scores.T @ scores).eigenvectors.flip(1))[:, :count]
