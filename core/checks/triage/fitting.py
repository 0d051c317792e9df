"""Fit the scores on a reference, and calibrate them on patients that they did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from ... import progress
from ...networks.arrays import array
from ...networks.device import tensor
from ...networks.learners import FeatureLearner, Learner, PixelLearner
from ...networks.scaling import Scaling
from ...networks.training import Recipe, predict, train
from ...networks.weights import with_prefix
from ...stats.kernels import principal_components
from .dirichlet import GAMMA, dirichlet_mutual_information, in_domain_loss, outlier_loss
from .distances import State, distances, fit_distances, subject_distance, subjects
from .result import FitSettings

REFERENCE, OTHER_DOMAIN, UNRELATED, VARIED, GENERATED = range(5)
"""What a row is. VARIED rows are reference images as if by another device; GENERATED ones are unrelated."""
HIDDEN, FOLDS = 64, 5
NETWORK_NAMES = ("classifier", "detector")
_MOST_ROWS_AN_EPOCH = 512


@dataclass(frozen=True)
class TrainingSet:
    """All that triage learns from, a row an image."""

    kind: np.ndarray
    patient: np.ndarray
    """A varied image has the patient of its original."""
    label: np.ndarray
    """Class numbers; -1 where there is none."""
    features: np.ndarray
    properties: np.ndarray
    load: Callable[[np.ndarray], np.ndarray]

    def rows(self, *kinds: int) -> np.ndarray:
        """Of the first of these kinds that there is."""
        return next(rows for kind in kinds if len(rows := np.flatnonzero(self.kind == kind)))


def fit(data: TrainingSet, settings: FitSettings) -> tuple[State, pd.DataFrame]:
    """The tensors to store, and the raw scores of the reference's images, each from models blind to it."""
    rng = np.random.default_rng(settings.seed)
    features, properties = tensor(data.features), tensor(data.properties)
    own = data.rows(REFERENCE)
    fold = (rng.permutation(data.patient.max() + 1) % FOLDS)[data.patient]
    scaling, label = Scaling.of(features[tensor(own)]), _labels(data, rng)
    data = replace(data, label=label)
    state: State = {"centre": scaling.centre, "spread": scaling.spread}
    inputs, held_out = head_inputs(scaling, features), []
    # Five whole networks would take too long, so end to end one fold calibrates alone.
    for number in range(1 if settings.network else FOLDS):
        progress.report("Learning the reference", number, FOLDS)
        teaching, checked = own[fold[own] != number], own[fold[own] == number]
        fitted = fit_distances(features[tensor(teaching)], properties[tensor(teaching)])
        scores = distances(fitted, features[tensor(checked)], properties[tensor(checked)])
        state |= with_prefix(fitted, f"{number}.distances")
        outliers = [data.rows(UNRELATED, GENERATED), data.rows(OTHER_DOMAIN, VARIED)]
        for name, shown in zip(NETWORK_NAMES, (outliers[:1], outliers), strict=True):
            learner: Learner = (
                PixelLearner(data.load, settings.network, settings.resolution, label.max() + 1, rng)
                if settings.network
                else FeatureLearner(inputs, label.max() + 1, rng, hidden=HIDDEN)
            )
            groups = [
                teaching[label[teaching] >= 0],
                *(rows[(fold[rows] != number) | (data.kind[rows] != VARIED)] for rows in shown),
            ]
            _train(learner, groups, data, settings, rng)
            logits = predict(learner, checked, learner.batch_size)
            scores |= network_scores(name, array(logits))
            state |= with_prefix(learner.network.state_dict(), f"{number}.{name}")
        held_out.append(pd.DataFrame(scores, index=checked))
    calibration = pd.concat(held_out).sort_index()
    state |= _subject_banks(data, features)
    right_kind, rows = np.isin(data.kind, (REFERENCE, OTHER_DOMAIN, VARIED)), calibration.index.to_numpy()
    groups_apart = data.patient[rows], data.patient[right_kind]
    calibration["kind"] = subject_distance(features[tensor(rows)], state["right_kind"], groups_apart)
    calibration["weight"] = 1 / np.bincount(data.patient[rows])[data.patient[rows]]
    return state, calibration


def head_inputs(scaling: Scaling, features: torch.Tensor) -> torch.Tensor:
    """A channel that the reference never fires would otherwise swamp the head."""
    return scaling.to_unit(features).clamp(-20, 20)


def network_scores(name: str, logits: np.ndarray) -> dict[str, np.ndarray]:
    scores = {name: np.log(dirichlet_mutual_information(logits) + 1e-300)}
    if name == "classifier":
        scores["softmax"] = 1 - array(torch.tensor(logits).softmax(1).amax(1))
    return scores


def _labels(data: TrainingSet, rng: np.random.Generator) -> np.ndarray:
    """Without labels, the two halves of the reference's main axis stand in for classes."""
    if data.label.max() >= 1:
        return data.label
    own = data.rows(REFERENCE)
    features = tensor(data.features[own])
    axis = array(principal_components(Scaling.of(features)(features), 1, rng))[:, 0]
    label = np.full(len(data.kind), -1)
    label[own[np.argsort(axis, kind="stable")]] = 2 * np.arange(len(own)) // len(own)
    return label


def _train(
    learner: Learner,
    groups: list[np.ndarray],
    data: TrainingSet,
    settings: FitSettings,
    rng: np.random.Generator,
) -> None:
    """The first group is in domain and the others are outliers."""

    def loss(batch: Sequence[np.ndarray]) -> torch.Tensor:
        inside, *outside = learner(np.concatenate(batch)).split([len(rows) for rows in batch])
        return in_domain_loss(inside, tensor(data.label[batch[0]])) + GAMMA * sum(map(outlier_loss, outside))

    training, validation = [], []
    for rows in groups:
        checks = np.isin(data.patient[rows], rng.permutation(np.unique(data.patient[rows]))[::8])
        training.append(rows[~checks] if not checks.all() else rows)
        validation.append(rows[checks][:_MOST_ROWS_AN_EPOCH])
    recipe = Recipe(epochs=settings.epochs, batch_size=learner.batch_size)
    if not settings.network:
        recipe = Recipe("adam", 2e-3, epochs=settings.epochs, batch_size=128, most_steps=4)
    train(learner, loss, recipe, rng, training=training, validation=validation)


def _subject_banks(data: TrainingSet, features: torch.Tensor) -> State:
    right_kind = subjects(features[tensor(np.isin(data.kind, (REFERENCE, OTHER_DOMAIN, VARIED)))]).half()
    generated = subject_distance(features[tensor(data.rows(GENERATED))], right_kind)
    return {
        "right_kind": right_kind,
        "wrong_kind": subjects(features[tensor(data.rows(UNRELATED, GENERATED))]).half(),
        "generated_distance": tensor(np.median(generated)[None]),
        "knows_other_domain": tensor(np.array([OTHER_DOMAIN in data.kind])),
    }
