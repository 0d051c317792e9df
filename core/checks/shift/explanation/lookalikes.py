"""Groups of images that look alike, found without regard to the set that they came from."""

import numpy as np

from ....networks.arrays import Array, array
from ....stats.kernels import principal_components, squared_distances

_COMPONENTS = 16


def look_alike_groups(features: Array, rng: np.random.Generator) -> np.ndarray:
    """A group number for each row, by k-means on the leading components.

    scikit-learn's k-means would add a second to every command for its import.
    """
    points = array(principal_components(features, _COMPONENTS, rng))
    # Halfway to equal spread: a small new source often lies along a minor component.
    points = points / np.sqrt(points.std(0) + 1e-9)
    groups = int(np.clip(len(points) // 25, 2, 12))
    attempts = [_k_means(points, groups, rng) for _ in range(4)]
    return min(attempts, key=lambda attempt: attempt[0].sum())[1]


def _k_means(points: np.ndarray, groups: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each point's squared distance to its centre, and its group. Starts by k-means++."""
    centres = points[rng.integers(len(points), size=1)]
    while len(centres) < groups:
        far = squared_distances(points, centres).min(1).astype(float) + 1e-12
        centres = np.vstack([centres, points[rng.choice(len(points), p=far / far.sum())]])
    for _ in range(20):
        members = np.eye(groups, dtype=np.float32)[squared_distances(points, centres).argmin(1)]
        centres = members.T @ points / members.sum(0).clip(min=1)[:, None]
    squared = squared_distances(points, centres)
    return squared.min(1), squared.argmin(1)
