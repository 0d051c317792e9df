"""Which cases to label: a chance for each, and a draw that keeps those chances."""

import numpy as np
import pandas as pd
from scipy import optimize, special

# The risks are wrong exactly when the device fails, so this part of the labels ignores them.
_EVEN_PART = 1 / 3
_LEAST_FLAGGED = 0.2
FOCUS_SHARE = 0.75
_SLOPES = (0.5, 2.0)
_SHUFFLED_WITHIN = 3


def risks(scores: np.ndarray, area: float, prevalence: float) -> np.ndarray:
    """Each case's chance of being positive, if the device ranks cases with this AUC.

    Only ranks count, so an overconfident model and scores that have all risen change nothing.
    """
    normal = special.ndtri((pd.Series(scores).rank().to_numpy() - 0.5) / len(scores))
    logits = np.clip(np.sqrt(2) * special.ndtri(area), *_SLOPES) * normal
    offset = optimize.brentq(lambda shift: special.expit(logits + shift).mean() - prevalence, -40, 40)
    return special.expit(logits + offset)


def shares_for_sensitivity(risk: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Each case's share of the labels, by how much it adds to the variance of the sensitivity (Neyman)."""
    # Near 0 or 1, the rule would starve one side.
    sensitivity = np.clip(risk[flagged].sum() / risk.sum(), 0.05, 0.95)
    return concentrated(shares_by_doubt(risk, np.abs(flagged - sensitivity)), flagged, _LEAST_FLAGGED)


def shares_by_doubt(risk: np.ndarray, influence: np.ndarray | float = 1) -> np.ndarray:
    best = np.sqrt(risk * (1 - risk)) * influence
    return (1 - _EVEN_PART) * best / best.sum() + _EVEN_PART / len(risk)


def concentrated(shares: np.ndarray, chosen: np.ndarray, least: float = FOCUS_SHARE) -> np.ndarray:
    """With at least this part on the chosen cases. The others keep a chance, so that the whole can be estimated."""
    if not 0 < (own := shares[chosen].sum()) < least:
        return shares
    return shares * np.where(chosen, least / own, (1 - least) / (1 - own))


def chances(shares: np.ndarray, size: int) -> np.ndarray:
    """In proportion to the shares, adding up to `size`, and at most 1."""
    if size >= np.count_nonzero(shares):
        return (shares > 0) * 1.0
    certain = np.zeros(len(shares), dtype=bool)
    while True:
        found = np.where(certain, 1, shares * (size - certain.sum()) / shares[~certain].sum())
        if not (found > 1).any():
            return found
        certain = found >= 1


def drawn(
    shares: np.ndarray, order: np.ndarray, earlier: np.ndarray, more: int, rng: np.random.Generator
) -> np.ndarray:
    """`more` further positions in random order, spread evenly along `order`.

    With the `earlier` ones, each case then has had its chance in a draw of the whole size.
    """
    before, after = chances(shares, len(earlier)), chances(shares, len(earlier) + more)
    # A case whose chance cannot rise must still be there to fill the round.
    open_ = np.maximum(after - before, 1e-12) / np.maximum(1 - before, 1e-12)
    open_[earlier] = 0
    chance = chances(open_, more)
    # A fixed order would allow only a few different samples, whose errors are then no longer like chance.
    order = order[np.argsort(chance[order].cumsum() + _SHUFFLED_WITHIN * rng.random(len(order)))]
    passed = np.floor(np.append(0, chance[order].cumsum()) + rng.uniform(1e-6, 1 - 1e-6))
    return rng.permutation(order[np.diff(passed) > 0])
