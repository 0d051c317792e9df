"""Deep kernel test (Koch et al. 2024, equations 5 and 6)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from ....networks.device import tensor
from ....networks.learners import Learner
from ....networks.training import Recipe, predict, train
from ....stats.kernels import median_distance, squared_distances
from ....stats.pairing import Pair
from ....stats.permutation import pvalue
from ..settings import Settings
from .outcome import Outcome
from .trained import SPLIT_NOTE, learner_for, split_patients

FEATURES = 128


class DeepKernel(nn.Module):
    """k(x, y) = ((1 - delta) g_a(f(x), f(y)) + delta) g_b(x, y), with Gaussians g_a and g_b.

    The bandwidths start at the median distance and are trained with delta; fixed ones can underflow.
    """

    def __init__(self, learner: Learner, first_rows: np.ndarray) -> None:
        super().__init__()
        self.learner = learner
        with torch.no_grad():
            medians = [median_distance(squared) for squared in _both_distances(self.embed(first_rows))]
        self.log_bandwidths = nn.Parameter(tensor(np.log(medians)))
        self.delta_logit = nn.Parameter(tensor(np.array(-2.0)))

    def embed(self, rows: np.ndarray) -> torch.Tensor:
        """f(x) followed by x itself."""
        inputs = self.learner.inputs(rows)
        return torch.cat([self.learner.network(inputs), inputs.flatten(1)], dim=1)

    def forward(self, embedded: torch.Tensor) -> torch.Tensor:
        distances = torch.stack(_both_distances(embedded))
        learned, raw = torch.exp(-distances / self.log_bandwidths.exp()[:, None, None])
        delta = self.delta_logit.sigmoid()
        return ((1 - delta) * learned + delta) * raw


def _both_distances(embedded: torch.Tensor) -> list[torch.Tensor]:
    learned, raw = embedded[:, :FEATURES], embedded[:, FEATURES:].detach()
    return [squared_distances(learned, learned), squared_distances(raw, raw)]


def mmdd(pair: Pair, settings: Settings, rng: np.random.Generator) -> Outcome:
    split = split_patients(pair, settings, rng)
    learner = learner_for(pair, settings, rng, outputs=FEATURES, hidden=FEATURES)
    kernel = DeepKernel(learner, rng.permutation(np.concatenate(split.training))[: 2 * learner.batch_size])

    def negative_mmd(batch: Sequence[np.ndarray]) -> torch.Tensor:
        rows = np.concatenate(batch)
        weights = tensor(_pair_weights(pair.patient[rows], pair.deployed[rows]))
        return -(kernel(kernel.embed(rows)) * weights).sum()

    recipe = Recipe(
        "adam", 1e-4, decay=1, weight_decay=0, epochs=settings.epochs, batch_size=learner.batch_size
    )
    train(kernel, negative_mmd, recipe, rng, training=split.training, validation=split.validation)
    with torch.no_grad():
        similarity = kernel(predict(kernel.embed, split.test, learner.batch_size))
        statistics = split.permutations.mmd(split.permutations.shuffles.between(similarity))
    return Outcome("Squared MMD", statistics, pvalue(statistics), split.test, notes=[SPLIT_NOTE])


def _pair_weights(patient: np.ndarray, deployed: np.ndarray) -> np.ndarray:
    """Weights that turn a kernel matrix into unbiased MMD. Pairs of one patient would teach f identity."""
    block = deployed[:, None].astype(int) + deployed
    different = patient[:, None] != patient
    pairs = np.bincount(block[different], minlength=3).clip(min=1)
    return different * (np.array([1, -2, 1]) / pairs)[block]
