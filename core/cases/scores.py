"""The scale of scores, and the threshold on it."""

import numpy as np

from ..errors import InputError
from ..wording import listing

USUAL_THRESHOLD = 0.5


def are_probabilities(scores: np.ndarray) -> bool:
    """With room for a table's rounding."""
    return not ((scores < -1e-6) | (scores > 1.02)).any()


def checked_threshold(threshold: float | None, scores: np.ndarray) -> float:
    """The operating point, if it is on the scale of the scores."""
    if not len(scores):
        return USUAL_THRESHOLD if threshold is None else threshold
    outside = scores[(scores < 0) | (scores > 1.02)]
    if (
        0 < len(outside) <= len(scores) / 5
        and len(codes := np.unique(outside)) <= 3
        and not (codes % 1).any()
    ):
        raise InputError(
            f"Most scores run from 0 to 1, but {len(outside):,} are {listing(f'{code:g}' for code in codes)}, which "
            "looks like a code for a failure. Correct those rows, or leave them out."
        )
    span = f"The scores run from {scores.min():g} to {scores.max():g}"
    if threshold is None:
        if are_probabilities(scores):
            return USUAL_THRESHOLD
        raise InputError(
            f"{span}, not from 0 to 1, so the operating point is unknown. Set it.",
            in_code="Its option is the threshold.",
        )
    if are_probabilities(scores):
        fits, example = 0 < threshold <= 1, threshold / 100 if 1 < threshold <= 100 else USUAL_THRESHOLD
    elif scores.min() >= 0 and 10 < scores.max() <= 100:
        fits, example = 1 <= threshold <= 100, 100 * threshold if 0 < threshold < 1 else 50
    else:
        fits, example = abs(threshold - scores.mean()) <= 2 * np.abs(scores).max(), np.median(scores)
    if not fits:
        raise InputError(
            f"{span}, so an operating point of {threshold:g} is on another scale. Set it on the scale "
            f"of the scores, such as {example:.3g}."
        )
    return threshold


def best_threshold(scores: np.ndarray, flagged: np.ndarray) -> float | None:
    """The lowest that gives these decisions, with room for rounding; None if none does."""
    cuts = np.append(np.unique(scores), np.inf)
    missed, extra = (np.searchsorted(np.sort(scores[side]), cuts) for side in (flagged, ~flagged))
    wrong = missed + (~flagged).sum() - extra
    return float(cuts[wrong.argmin()]) if wrong.min() <= len(scores) / 100 else None


def add_up(scores: np.ndarray) -> bool:
    """Whether each row's are the chances of classes that exclude each other, as fractions or percentages."""
    sums = scores.sum(axis=1)
    return not (np.abs(sums / (1 if are_probabilities(scores) else 100) - 1) > 0.05).any()
