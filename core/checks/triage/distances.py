"""Scores that need no outliers: how far an image lies from the reference. Higher means more unusual."""

import numpy as np
import torch
from torch.nn.functional import normalize

from ...networks.arrays import array
from ...networks.backbones import STAGE_WIDTHS
from ...networks.device import tensor
from ...networks.scaling import Scaling
from ...stats.kernels import cholesky_factor, nearest

State = dict[str, torch.Tensor]
_EARLY = sum(STAGE_WIDTHS[:2])
# The variance below which a direction counts as noise.
_FLOORS = {"appearance": 3e-3, "texture": 1e-5, "properties": 0.02}
_BANK = 4000


def _spaces(state: State, features: torch.Tensor, properties: torch.Tensor) -> State:
    # Square roots make the skewed activations more nearly normal.
    scaled = Scaling(state["centre"], state["spread"])(features.sqrt())
    logs = ((properties + 0.01).log() - state["property_centre"]) / state["property_spread"]
    return {"appearance": scaled, "texture": scaled[:, :_EARLY], "properties": logs}


def fit_distances(features: torch.Tensor, properties: torch.Tensor) -> State:
    scaling, logs = Scaling.of(features.sqrt()), (properties + 0.01).log()
    state = {"centre": scaling.centre, "spread": scaling.spread}
    state |= {"property_centre": logs.mean(0), "property_spread": logs.std(0) + 0.01}
    spaces = _spaces(state, features, properties)
    state |= {name: cholesky_factor(values, _FLOORS[name]) for name, values in spaces.items()}
    return state | {"bank": spaces["appearance"][:_BANK].half()}


def distances(state: State, features: torch.Tensor, properties: torch.Tensor) -> dict[str, np.ndarray]:
    """Log Mahalanobis distances in three spaces, and the log distance to the three nearest images."""
    spaces = _spaces(state, features, properties)
    found = {
        name: torch.linalg.solve_triangular(state[name], values.T, upper=False).square().sum(0).log1p()
        for name, values in spaces.items()
    }
    found["neighbours"] = (tensor(nearest(spaces["appearance"], state["bank"], 3)[0]).mean(1) + 1e-6).log()
    return {name: array(values) for name, values in found.items()}


def subjects(features: torch.Tensor) -> torch.Tensor:
    """The direction of the two last stages, which says what is pictured and little about the camera."""
    stages = features.split(STAGE_WIDTHS, dim=1)[-2:]
    return torch.cat([normalize(stage, dim=1) for stage in stages], dim=1) / 2**0.5


def subject_distance(
    features: torch.Tensor, bank: torch.Tensor, groups: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """The cosine distance to the nearest of `bank`."""
    return nearest(subjects(features), bank, 1, groups=groups)[0][:, 0] / 2
