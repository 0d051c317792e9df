"""A stand-in for a model that is not at hand, trained on the reference's labels.

Scores on its own training images would look like a shift and flatter every subgroup. So it is several
networks, each blind to one fold of patients, and an image is scored by the one that never saw its patient.
"""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd
import torch
from safetensors.torch import save
from torch.nn.functional import cross_entropy

from ..cases.image_set import ImageSet
from ..cases.network_input import network_inputs
from ..errors import InputError
from ..wording import group_name
from .backbones import INPUT_SIZE
from .default_encoder import default_encoder
from .device import device, tensor
from .features import encode
from .learners import FeatureLearner, Learner, PixelLearner, image_network
from .model_settings import STAND_IN, ModelSettings
from .models import Model
from .readout import Readout, in_feature_units, read_out, usual_pattern
from .scaling import Scaling
from .training import Recipe, train
from .weights import with_prefix, without_prefix

_FEWEST_PATIENTS = 20
_MOST_CLASSES = 50


class StandIn(Model):
    def __init__(
        self, name: str, settings: ModelSettings, state: dict[str, torch.Tensor], folds: dict[str, int]
    ):
        """`folds` has the fold of each patient and each picture that the stand-in was trained on."""
        self.state = {key: value.cpu().contiguous() for key, value in state.items()}
        super().__init__(name, settings, hashlib.sha256(save(self.state)).hexdigest())
        self.folds = folds

    @cached_property
    def _heads(self) -> list[dict[str, torch.Tensor]]:
        return [without_prefix(self.state, str(fold), device()) for fold in range(_fold_count(self.settings))]

    @cached_property
    def _networks(self) -> list[torch.nn.Module]:
        if not self.settings.architecture:
            return [Readout(head) for head in self._heads]
        networks = [
            image_network(self.settings.architecture, len(self.settings.classes)) for _ in self._heads
        ]
        for network, state in zip(networks, self._heads, strict=True):
            network.to(device()).eval().load_state_dict(state)
        return networks

    def folds_of(self, images: ImageSet) -> np.ndarray:
        pictures, patients = images.records["picture"], _patients_or_pictures(images)
        known = pictures.map(self.folds.get).astype(float).fillna(patients.map(self.folds.get).astype(float))
        known = known.groupby(patients).transform("first")
        first_picture = pictures.groupby(patients).transform("min")
        by_hash = first_picture.map(lambda picture: int(picture, 16) % len(self._heads))
        return known.fillna(by_hash).to_numpy(int)

    def probabilities(self, images: ImageSet) -> np.ndarray:
        folds, found = self.folds_of(images), np.empty((len(images), len(self.settings.classes)), np.float32)
        if not self.settings.architecture:
            features = encode(images.prepared_as(self.settings), default_encoder()).stages
        for fold in np.unique(folds):
            rows = folds == fold
            if self.settings.architecture:
                found[rows] = self._through(self._networks[fold], images.select(rows), f"fold {fold}")
            else:
                found[rows] = self.as_probabilities(read_out(self._heads[fold], tensor(features[rows])))
        return found

    def network_for(self, images: ImageSet, row: int) -> torch.nn.Module:
        return self._networks[self.folds_of(images)[row]]


def _patients_or_pictures(images: ImageSet) -> pd.Series:
    """Scoring needs no patients, so a set that lacks them may still be previewed."""
    all_known = images.table["patient"].notna().all()
    return pd.Series(images.patient_keys()) if all_known else images.records["picture"]


def _fold_count(settings: ModelSettings) -> int:
    return 2 if settings.architecture else 5


def train_stand_in(
    reference: ImageSet,
    *,
    network: str | None = None,
    resolution: int = 512,
    epochs: int = 25,
    crop: bool = False,
    seed: int = 0,
    name: str = "Stand-in",
) -> StandIn:
    """Train a model on the reference's labels, which scores each image by a fold that never saw its patient.

    A linear head on cached features; or, with `network`, the end-to-end recipe of Koch et al. 2024.

    >>> model = train_stand_in(open_images("validation"))
    >>> list(model.score(open_images("darker")).table.filter(like="score"))
    ['score_0', 'score_1']
    """
    reference = reference.without_rare_labels()
    if not reference.labelled.any():
        raise InputError(f"'{reference.name}' has no labels to learn from. Map a column as the true label.")
    images = reference.select(reference.labelled)
    images = images.select(np.argsort(images.records["picture"].to_numpy(object), kind="stable"))
    patient, patients = pd.factorize(images.patient_keys())
    label, classes = pd.factorize(images.table["label"], sort=True)
    if len(patients) < _FEWEST_PATIENTS or not 2 <= len(classes) <= _MOST_CLASSES:
        raise InputError(
            f"A stand-in needs {_FEWEST_PATIENTS} labelled patients and 2 to {_MOST_CLASSES} classes; "
            f"'{reference.name}' has {len(patients)} and {len(classes)}. Choose another set."
        )
    size = resolution if network else INPUT_SIZE
    settings = ModelSettings(STAND_IN, network or "", tuple(map(group_name, classes)), size, crop=crop)
    images, rng = images.prepared_as(settings), np.random.default_rng(seed)
    place = rng.permutation(len(patients))[patient]
    fold, validating = place % _fold_count(settings), place // _fold_count(settings) % 8 == 0
    if not network:
        features = tensor(encode(images, default_encoder()).stages)
        scaling, pattern = Scaling.of(features), usual_pattern(images)
    state: dict[str, torch.Tensor] = {}
    load = partial(network_inputs, images, size=size)
    for held_out in range(_fold_count(settings)):
        learner: Learner = (
            PixelLearner(load, network, size, len(classes), rng, vary_colour=True)
            if network
            else FeatureLearner(scaling.to_unit(features), len(classes), rng)
        )
        rows = [np.flatnonzero((fold != held_out) & (validating == side)) for side in (False, True)]
        _fit(learner, label, rows, epochs, rng)
        trained = (
            learner.network.state_dict() if network else in_feature_units(learner.network, scaling, pattern)
        )
        state |= with_prefix(trained, str(held_out))
    keys = [*patients[patient], *images.records["picture"]]
    return StandIn(name, settings, state, dict(zip(keys, np.tile(fold, 2).tolist(), strict=True)))


def _fit(
    learner: Learner, label: np.ndarray, rows: list[np.ndarray], epochs: int, rng: np.random.Generator
) -> None:
    def loss(batch: Sequence[np.ndarray]) -> torch.Tensor:
        return cross_entropy(learner(batch[0]), tensor(label[batch[0]]))

    recipe = Recipe(epochs=epochs, batch_size=learner.batch_size)
    train(learner, loss, recipe, rng, training=rows[:1], validation=rows[1:])
