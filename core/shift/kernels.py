"""Distances, kernels and principal components."""

from collections.abc import Callable

import numpy as np
import torch

from ..networks.device import tensor

_MEDIAN_FROM = 512
_WHITENING_FLOOR = 0.01


def squared_distances(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    lengths = first.square().sum(1, keepdim=True) + second.square().sum(1)
    return torch.addmm(lengths, first, second.T, alpha=-2).clamp(min=0)


def median_distance(squared: torch.Tensor) -> torch.Tensor:
    """The median squared distance between different rows; of evenly spaced rows, where there are many."""
    step = max(len(squared) // _MEDIAN_FROM, 1)
    some = squared[::step, ::step]
    return some[~torch.eye(len(some), dtype=torch.bool, device=some.device)].median().clamp(min=1e-12)


def gaussian_kernel(features: torch.Tensor) -> torch.Tensor:
    squared = squared_distances(features, features)
    return squared.div_(-median_distance(squared)).exp_()


def whitening(features: torch.Tensor, floor: float) -> Callable[[torch.Tensor], torch.Tensor]:
    """A map of rows under which directions with a variance above `floor` all have about the same."""
    centred = features - features.mean(0)
    covariance = centred.T @ centred / len(centred)
    covariance.diagonal().add_(floor)
    factor = torch.linalg.cholesky(covariance)
    return lambda rows: torch.linalg.solve_triangular(factor, rows.T, upper=False).T


def whitened_kernel(features: torch.Tensor) -> torch.Tensor:
    """A linear kernel in which the few directions of large variance no longer drown the others."""
    whitened = whitening(features, _WHITENING_FLOOR)(features - features.mean(0))
    return whitened @ whitened.T


def principal_components(features: torch.Tensor, count: int, rng: np.random.Generator) -> torch.Tensor:
    """Each row's scores, by subspace iteration. torch's own would draw from the global generator."""
    centred = features - features.mean(0)
    basis = tensor(rng.standard_normal((centred.shape[1], count + 6)))
    for _ in range(5):
        basis = torch.linalg.qr(centred.T @ (centred @ basis)).Q
    scores = centred @ basis
    return (scores @ torch.linalg.eigh(scores.T @ scores).eigenvectors.flip(1))[:, :count]
