"""The one training loop, for heads on cached features and for whole networks on pixels."""

import copy
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .. import progress
from ..errors import InputError

Loss = Callable[[Sequence[np.ndarray]], torch.Tensor]
"""Takes a batch of rows from each group."""

_seeding = threading.Lock()


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of Koch et al. 2024. The weight decay and momentum are from their code, not the paper."""

    optimiser: str = "sgd"
    rate: float = 1e-3
    decay: float = 0.9
    weight_decay: float = 5e-4
    epochs: int = 25
    batch_size: int = 32
    """Rows from each group in one step."""
    most_steps: int | None = None
    """In one epoch, for a head that needs far fewer examples than there are."""


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """For building layers, which draw from torch's global generator."""
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


def train(
    network: torch.nn.Module,
    loss: Loss,
    recipe: Recipe,
    rng: np.random.Generator,
    *,
    training: Sequence[np.ndarray],
    validation: Sequence[np.ndarray],
) -> None:
    """Leave `network` in evaluation mode, with the weights of its best validation loss.

    Every step takes equally many rows from each group, so a small group is not drowned by a large one.
    """
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    shared: dict[str, Any] = {"lr": recipe.rate, "weight_decay": recipe.weight_decay}
    optimiser = (
        torch.optim.SGD(parameters, momentum=0.9, nesterov=True, **shared)
        if recipe.optimiser == "sgd"
        else torch.optim.Adam(parameters, fused=True, **shared)
    )
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, recipe.decay)
    checks = _batches(validation, recipe.batch_size, rng)
    norms = [module for module in network.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    best_loss, best_state = math.inf, None
    for epoch in range(recipe.epochs):
        network.train()
        steps = _batches(training, recipe.batch_size, rng)[: recipe.most_steps]
        for step, batch in enumerate(steps):
            progress.report("Training", epoch * len(steps) + step, recipe.epochs * len(steps))
            for norm in norms:
                # From the first step on, or in a short run validation would use ImageNet's statistics.
                norm.momentum = max(0.1, 1 / (step + 1))
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
        schedule.step()
        network.eval()
        with torch.no_grad():
            checked = sum(float(loss(batch)) for batch in checks)
        if checked < best_loss:
            best_loss, best_state = checked, copy.deepcopy(network.state_dict())
    if best_state is None:
        raise InputError("Training did not converge. Try another seed, network or resolution.")
    network.load_state_dict(best_state)


def _batches(groups: Sequence[np.ndarray], size: int, rng: np.random.Generator) -> list[list[np.ndarray]]:
    """One pass over the largest group; smaller ones start again."""
    steps = math.ceil(max(map(len, groups)) / size)
    drawn = [np.resize(rng.permutation(rows), (steps, min(size, len(rows)))) for rows in groups]
    return [[rows[step] for rows in drawn] for step in range(steps)]


def predict(forward: Callable[[np.ndarray], torch.Tensor], rows: np.ndarray, batch_size: int) -> torch.Tensor:
    outputs = None
    with torch.no_grad():
        for start in range(0, len(rows), batch_size):
            progress.report("Scoring images", start, len(rows))
            batch = forward(rows[start : start + batch_size])
            outputs = batch.new_empty((len(rows), *batch.shape[1:])) if outputs is None else outputs
            outputs[start : start + batch_size] = batch
    assert outputs is not None
    return outputs
