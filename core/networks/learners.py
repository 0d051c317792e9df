"""A trainable network together with the way that it gets its input: cached features, or pixels."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..errors import InputError
from ..wording import listing
from .device import device, tensor
from .model_settings import NETWORKS
from .training import seeded
from .weights import normalised, pretrained


class Learner(nn.Module):
    """Called with row numbers, it fetches those images and returns the network's outputs."""

    network: nn.Module
    batch_size: int

    def inputs(self, rows: np.ndarray) -> torch.Tensor:
        raise NotImplementedError

    def forward(self, rows: np.ndarray) -> torch.Tensor:
        return self.network(self.inputs(rows))


class FeatureLearner(Learner):
    """A linear head, or one with a hidden layer, on features whose entries have about unit spread."""

    def __init__(self, features: torch.Tensor, outputs: int, rng: np.random.Generator, *, hidden: int = 0):
        super().__init__()
        self._features, self.batch_size = features, 64
        with seeded(rng):
            self.network = feature_head(features.shape[1], outputs, hidden).to(device())

    def inputs(self, rows: np.ndarray) -> torch.Tensor:
        return self._features[tensor(rows)]


def feature_head(inputs: int, outputs: int, hidden: int) -> nn.Module:
    if hidden:
        return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
    return _start_undecided(nn.Linear(inputs, outputs))


def _start_undecided(head: nn.Module) -> nn.Module:
    """A random last layer would outweigh a faint signal, or all that a small set can teach."""
    for parameter in head.parameters():
        nn.init.zeros_(parameter)
    return head


class PixelLearner(Learner):
    """A whole network, pretrained unless it is the shallow one, with augmentation while it trains."""

    def __init__(
        self,
        load: Callable[[np.ndarray], np.ndarray],
        architecture: str,
        resolution: int,
        outputs: int,
        rng: np.random.Generator,
        *,
        vary_colour: bool = False,
        embedding: bool = False,
    ) -> None:
        super().__init__()
        self._load, self._rng, self._vary_colour = load, rng, vary_colour
        # Memory grows with the pixels of a batch.
        self.batch_size = int(np.clip(8 * (224 / resolution) ** 2, 4, 32))
        with seeded(rng):
            self.network = image_network(architecture, outputs).to(device())
        if not embedding:
            _start_undecided(list(self.network.modules())[-1])

    def inputs(self, rows: np.ndarray) -> torch.Tensor:
        pixels = tensor(self._load(rows)).float()
        return normalised(self._augmented(pixels) if self.training else pixels)

    def _augmented(self, pixels: torch.Tensor) -> torch.Tensor:
        """Random crop, flips and rotation. Colour varies only on request: it would hide exposure shifts."""
        count, uniform = len(pixels), self._rng.uniform
        angle, zoom = uniform(-math.pi / 12, math.pi / 12, count), uniform(0.85, 1, count)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).transpose(2, 0, 1)
        linear = turn * zoom[:, None, None] * self._rng.choice([-1, 1], (count, 1, 2))
        move = uniform(-1, 1, (count, 2, 1)) * (1 - zoom)[:, None, None]
        planes = pixels.permute(0, 3, 1, 2)
        grid = functional.affine_grid(tensor(np.concatenate([linear, move], 2)), list(planes.shape), False)
        pixels = functional.grid_sample(planes, grid, align_corners=False).permute(0, 2, 3, 1)
        if self._vary_colour:
            gains = uniform(0.8, 1.2, (count, 1, 1, 1)) * uniform(0.95, 1.05, (count, 1, 1, 3))
            pixels = (pixels * tensor(gains)).clamp(0, 255)
        return pixels


def image_network(architecture: str, outputs: int) -> nn.Module:
    if architecture not in NETWORKS:
        raise InputError(f"The network must be one of {listing(NETWORKS)}, not '{architecture}'.")
    if architecture != "shallow":
        network = pretrained(architecture)
        network.reset_classifier(outputs)
        return network
    layers: list[nn.Module] = []
    for before, after in ((3, 16), (16, 32), (32, 64), (64, 128)):
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, outputs))
