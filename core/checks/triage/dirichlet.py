"""Dirichlet prior networks (Nandy, Hsu and Lee, NeurIPS 2020). With logits z, alpha = exp(z)."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import digamma, logsumexp, softmax
from torch.nn.functional import cross_entropy

from ...errors import InputError

# The authors' 1/K - 0.5 for outliers is 0 with two classes, and would teach nothing.
LAMBDA_IN, LAMBDA_OUT, GAMMA = 0.5, -0.5, 0.5
_SERIES_FROM = 5.0


def dirichlet_mutual_information(logits: ArrayLike) -> np.ndarray:
    """MI = sum over k of p_k [digamma(alpha_k + 1) - digamma(alpha_0 + 1) - ln p_k], for each row.

    Here alpha = exp(logits), alpha_0 is their sum and p = alpha / alpha_0 (Nandy, Hsu and Lee 2021).
    Higher means more unusual.

    >>> dirichlet_mutual_information([[0, 0], [10, 0]]).round(3)
    array([0.193, 0.   ])
    """
    z = np.atleast_2d(
        np.asarray(logits.detach().cpu() if torch.is_tensor(logits) else logits, dtype=np.float64)
    )
    if not np.isfinite(z).all():
        raise InputError(f"Logits must be finite, but row {np.argwhere(~np.isfinite(z))[0, 0]} is not.")
    return np.maximum((softmax(z, axis=-1) * _excess(z)).sum(axis=-1) - _excess(logsumexp(z, axis=-1)), 0)


def _excess(z: np.ndarray) -> np.ndarray:
    """digamma(a + 1) - ln a at a = exp(z); for large a by its series, where the two terms would cancel."""
    small, inverse = np.minimum(z, _SERIES_FROM), np.exp(-np.maximum(z, _SERIES_FROM))
    series = inverse / 2 - inverse**2 / 12 + inverse**4 / 120
    return np.where(z < _SERIES_FROM, digamma(np.exp(small) + 1) - small, series)


def in_domain_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, and a reward for a sharp distribution."""
    return cross_entropy(logits, labels) - LAMBDA_IN * logits.sigmoid().mean()


def outlier_loss(logits: torch.Tensor) -> torch.Tensor:
    """Cross-entropy to the uniform distribution, and a reward for mass in every corner."""
    return -logits.log_softmax(1).mean() - LAMBDA_OUT * logits.sigmoid().mean()
