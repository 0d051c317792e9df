"""Histograms that can be laid over each other."""

import numpy as np
from numpy.typing import ArrayLike


def histograms(*sides: ArrayLike, bins: int, limits: tuple[float, float] | None = None) -> list[list[float]]:
    """The bins' centres, then each side's shares. A value past `limits` counts in the outermost bin."""
    edges = np.histogram_bin_edges(np.concatenate(sides), bins, limits)
    shares = [np.histogram(np.clip(side, edges[0], edges[-1]), edges)[0] / np.size(side) for side in sides]
    return [each.tolist() for each in ((edges[1:] + edges[:-1]) / 2, *shares)]
