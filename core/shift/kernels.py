"""Distances and Gaussian kernels."""

import torch

_MEDIAN_FROM = 512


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
