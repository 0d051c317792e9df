"""Classifier two-sample test (Koch et al. 2024, equation 1): the mean difference of a held-out logit."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import softplus

from ....networks.learners import Learner
from ....networks.training import Recipe, predict, train
from ....stats.pairing import Pair
from ....stats.permutation import pvalue
from ..settings import Settings
from .outcome import Outcome
from .trained import SPLIT_NOTE, Split, learner_for, split_patients


def c2st(pair: Pair, settings: Settings, rng: np.random.Generator) -> Outcome:
    """One-sided: training fixes the direction, and two samples that are too alike are no shift."""
    split = split_patients(pair, settings, rng)
    classifier = domain_classifier(pair, split, settings, rng)
    logits = predict(classifier, split.test, classifier.batch_size)
    statistics = split.permutations.mean_difference(logits)[:, 0]
    return Outcome(
        "Standardised logit difference", statistics, pvalue(statistics), split.test, notes=[SPLIT_NOTE]
    )


def domain_classifier(pair: Pair, split: Split, settings: Settings, rng: np.random.Generator) -> Learner:
    """A network whose logit is high for deployment images."""
    classifier = learner_for(pair, settings, rng, outputs=1)

    def loss(batch: Sequence[np.ndarray]) -> torch.Tensor:
        reference, deployment = classifier(np.concatenate(batch)).split([len(rows) for rows in batch])
        return (softplus(reference).mean() + softplus(-deployment).mean()) / 2

    recipe = Recipe(epochs=settings.epochs, batch_size=classifier.batch_size)
    train(classifier, loss, recipe, rng, training=split.training, validation=split.validation)
    return classifier
