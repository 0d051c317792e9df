"""Groups of images that look alike, found without regard to the set that they came from."""

import numpy as np
import torch

from ....networks.device import array, tensor
from ....stats.kernels import principal_components, squared_distances

_COMPONENTS = 16


def look_alike_groups(features: torch.Tensor, rng: np.random.Generator) -> np.ndarray:
    """A group number for each row, by k-means on the leading components.

    scikit-learn's k-means would add a second to every command for its import, and cannot use the GPU.
    """
    points = principal_components(features, _COMPONENTS, rng)
    # Halfway to equal spread: a small new source often lies along a minor component.
    points = points / (points.std(0) + 1e-9).sqrt()
    groups = int(np.clip(len(points) // 25, 2, 12))
    attempts = [_k_means(points, groups, rng) for _ in range(4)]
    return array(min(attempts, key=lambda attempt: float(attempt[0].sum()))[1])


def _k_means(
    points: torch.Tensor, groups: int, rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each point's squared distance to its centre, and its group. Starts by k-means++."""
    centres = points[tensor(rng.integers(len(points), size=1))]
    while len(centres) < groups:
        far = array(squared_distances(points, centres).amin(1)).astype(float) + 1e-12
        centres = torch.cat([centres, points[tensor(rng.choice(len(points), 1, p=far / far.sum()))]])
    for _ in range(20):
        members = torch.nn.functional.one_hot(squared_distances(points, centres).argmin(1), groups).float()
        centres = members.T @ points / members.sum(0).clamp(min=1)[:, None]
    nearest = squared_distances(points, centres).min(1)
    return nearest.values, nearest.indices
