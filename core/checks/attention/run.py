"""Attention maps of one set, or of two side by side."""

from collections.abc import Sequence

import numpy as np

from ...cases.image_set import ImageSet
from ...errors import InputError
from ...networks.default_encoder import default_encoder
from ..contract import Inputs
from ..samples import versions
from .maps import SHOWN, difference_between, maps_of
from .result import AttentionOptions, AttentionResult


def run(inputs: Inputs, options: AttentionOptions) -> AttentionResult:
    """Without a model, the maps are those of a classifier between the two sets."""
    model, sets = inputs.model, [images.prepared_as(options) for images in inputs.images.values()]
    if model is None and len(sets) < 2:
        raise InputError("Maps of one set need a model. Choose one, or a second set to compare with.")
    targets: Sequence[str | None]
    if model is None:
        model, suggested = difference_between(sets[0], sets[1], encoder := default_encoder())
        subject, targets, provenance = "Where the sets differ", model.settings.classes, versions(encoder)
    else:
        suggested = [sorted(set(images.records["picture"]))[:SHOWN] for images in sets]
        subject, targets, provenance = (
            f"Where {model.name} looks",
            [options.target] * len(sets),
            versions(model=model),
        )
    rows = {}
    for role, images, pictures, target in zip(inputs.images, sets, suggested, targets, strict=True):
        chosen = _rows(images, options.files.get(role, []), pictures)
        views = maps_of(model, images, chosen, options.method, target)
        rows[f"{role.capitalize()}: {images.recorded_name}" if len(sets) > 1 else images.recorded_name] = (
            views
        )
    return AttentionResult(subject, options.method, rows, versions=provenance)


def _rows(images: ImageSet, files: Sequence[str], pictures: list[str]) -> list[int]:
    column, wanted = (images.table["file"], files) if files else (images.records["picture"], pictures)
    if unknown := [name for name in wanted if not (column == name).any()]:
        raise InputError(f"'{images.name}' has no image {unknown[0]}. Give its path as the gallery shows it.")
    return [int(np.argmax(column == name)) for name in wanted]
