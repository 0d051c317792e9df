"""Whether a share moved, in closed form. Permutations cannot reach the small p-values that many sites need."""

import numpy as np
from scipy import special


def share_z(after: np.ndarray, n_after: np.ndarray, before: np.ndarray, n_before: np.ndarray) -> np.ndarray:
    """The signed root of the likelihood ratio of two shares, each among `n` independent patients.

    With Yates's correction, its normal tail stays close to that of Fisher's exact test also for rare events.

    >>> share_z(np.array(0.4), np.array(250), np.array(0.2), np.array(1500)).round(1)
    np.float64(6.5)
    """
    total = np.maximum(n_after + n_before, 1e-9)
    pooled = (after * n_after + before * n_before) / total
    excess = (after - pooled) * n_after
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    deviance = sum(
        special.kl_div(np.maximum(size * share + sign * excess, 0), np.maximum(size * share, 1e-300))
        for size, share, sign in (
            (n_after, pooled, 1),
            (n_after, 1 - pooled, -1),
            (n_before, pooled, -1),
            (n_before, 1 - pooled, 1),
        )
    )
    return np.sign(excess) * np.sqrt(2 * np.maximum(deviance, 0))


def log_odds_ratio(
    after: np.ndarray, n_after: np.ndarray, before: np.ndarray, n_before: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """With its standard error. Half a patient is added to each cell (Haldane and Anscombe)."""
    a, b, c, d = (
        share * size + 0.5
        for share, size in (
            (after, n_after),
            (1 - after, n_after),
            (before, n_before),
            (1 - before, n_before),
        )
    )
    return np.log(a * d / (b * c)), np.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
