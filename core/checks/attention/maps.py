"""Attention maps for chosen images: of a model, or of a classifier between two sets."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from ... import progress
from ...cases.image_set import ImageSet, decoded_alike
from ...cases.network_input import reduced, seen_part, square
from ...cases.pixels.corruptions import Corruption
from ...cases.preprocessing import Preprocessing
from ...cases.views import Heat, View
from ...errors import InputError
from ...networks.arrays import array
from ...networks.backbones import INPUT_SIZE
from ...networks.encoder import Encoder
from ...networks.model_settings import STAND_IN, ModelSettings
from ...networks.models import Model
from ...networks.readout import Readout, in_feature_units, usual_pattern
from ...networks.training import predict
from ...stats.pairing import pair_up
from ...stats.permutation import TooFewPatientsError
from ...wording import class_key, listing
from ..samples import sample_of
from ..shift.methods.c2st import domain_classifier
from ..shift.methods.trained import split_patients
from ..shift.settings import Settings
from .activation import activation_map
from .result import CAM_METHODS

SHOWN = 6
_GRID = 24


def map_of(
    model: Model,
    images: ImageSet,
    row: int,
    method: str,
    target: str | None,
    *,
    corruption: Corruption | None = None,
) -> View:
    """`target` is a class name, or None for the class that the model finds likeliest."""
    settings = model.settings
    keys = [class_key(name) for name in settings.classes]
    if method not in CAM_METHODS:
        raise InputError(f"The method must be one of {listing(CAM_METHODS)}, not '{method}'.")
    if target is not None and class_key(target) not in keys:
        raise InputError(
            f"{model.name} has no class '{target}'. It has {listing(settings.classes, most=12)}."
        )
    picture = reduced(images.select([row]).with_corruption(corruption), 0, settings.size)
    batch = model.prepared(square(picture, settings.size, settings)[None])
    wanted = None if target is None else keys.index(class_key(target))
    heat, outputs, chosen = activation_map(model.network_for(images, row), batch, method, wanted)
    name = settings.classes[chosen]
    caption = f"{'Class ' if name.isdigit() else ''}{name}: {model.as_probabilities(outputs)[0, chosen]:.0%}"
    applied = (corruption.kind, corruption.level) if corruption else None
    if not heat.any():
        return View(images.picture(row), f"{caption}. No map: nothing here speaks for this class.", applied)
    box = seen_part(picture, settings)
    left, top, right, bottom = (edge / side for edge, side in zip(box, picture.size * 2, strict=True))
    grid = np.rint(255 * cv2.resize(heat, (_GRID, _GRID), interpolation=cv2.INTER_AREA)).astype(int).tolist()
    return View(images.picture(row), caption, applied, Heat(grid, (left, top, right, bottom)))


def maps_of(
    model: Model, images: ImageSet, rows: Sequence[int], method: str, target: str | None
) -> list[View]:
    views = []
    for done, row in enumerate(rows):
        progress.report(f"Mapping {images.name}", done, len(rows))
        views.append(map_of(model, images, row, method, target))
    return views


class _DomainClassifier(Model):
    def __init__(self, network: torch.nn.Module, preprocessing: Preprocessing) -> None:
        settings = ModelSettings(
            STAND_IN, "", ("Like the reference", "Like deployment"), INPUT_SIZE, **vars(preprocessing)
        )
        super().__init__("The classifier between the sets", settings, "")
        self._network = network

    def network_for(self, images: ImageSet, row: int) -> torch.nn.Module:
        return self._network


def difference_between(
    reference: ImageSet, deployment: ImageSet, encoder: Encoder
) -> tuple[Model, list[list[str]]]:
    """A classifier between the sets, and for each set the held-out pictures that it is surest about."""
    rng, settings = np.random.default_rng(0), Settings("c2st", permutations=19)
    first, second = (sample_of(images, encoder) for images in decoded_alike(reference, deployment))
    pair = pair_up(first, second, rng)
    try:
        split = split_patients(pair, settings, rng)
    except TooFewPatientsError as error:
        raise InputError(
            "Learning how the sets differ takes at least 10 patients in each. Add more."
        ) from error
    learner = domain_classifier(pair, split, settings, rng)
    ranked = split.test[np.argsort(array(predict(learner, split.test, 1024))[:, 0], kind="stable")]
    clearest = ranked[~pair.deployed[ranked]], ranked[pair.deployed[ranked]][::-1]
    network = Readout(in_feature_units(learner.network, pair.scaling, usual_pattern(reference)))
    classifier = _DomainClassifier(network, reference.preprocessing)
    return classifier, [pair.pictures_of(rows, SHOWN) for rows in clearest]
