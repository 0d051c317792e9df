"""Attention maps of two sets side by side, or of one image as it degrades."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...cases.groups import groups_of
from ...cases.image_set import ImageSet
from ...cases.pixels.corruptions import UNCHANGED
from ...errors import InputError
from ...networks.default_encoder import default_encoder
from ...networks.models import Model
from ..contract import Inputs
from ..samples import versions
from .maps import SHOWN, difference_between, map_of, maps_of
from .result import AttentionOptions, AttentionResult


def run(inputs: Inputs, options: AttentionOptions) -> AttentionResult:
    """Without a model, the maps are those of a classifier between the two sets."""
    model, sets = inputs.model, [images.prepared_as(options) for images in inputs.images.values()]
    if model and options.corruptions:
        return _as_images_degrade(model, sets[0], options)
    targets: Sequence[str | None]
    if model is None:
        model, suggested = difference_between(sets[0], sets[1], encoder := default_encoder())
        subject, targets, provenance = "Where the sets differ", model.settings.classes, versions(encoder)
    else:
        suggested = [sorted(set(images.records["picture"]))[:SHOWN] for images in sets]
        subject, targets, provenance = (
            f"Where {model.name} looks",
            [options.target] * 2,
            versions(model=model),
        )
    rows = {}
    for role, images, pictures, target in zip(inputs.images, sets, suggested, targets, strict=True):
        chosen = _rows(images, options.files.get(role, []), pictures)
        views = maps_of(model, images, chosen, options.method, target)
        rows[f"{role.capitalize()}: {images.recorded_name}"] = views
    return AttentionResult(subject, options.method, rows, versions=provenance)


def _as_images_degrade(model: Model, images: ImageSet, options: AttentionOptions) -> AttentionResult:
    """Two clean images of a class and their corrupted versions, as in the CSG paper's figure 10."""
    label, rows = options.target, {}
    members = images.select(groups_of(images.without_rare_labels().labels, bands=False) == label)
    if not len(members):
        raise InputError(f"'{images.name}' has no image of the class '{label}'. Choose another.")
    corruptions = {"Clean": UNCHANGED} | {each.title: each for each in options.corruptions}
    for number, row in enumerate(members.records["picture"].argsort()[:2], 1):
        views = {
            title: map_of(model, members, row, options.method, label, corruption=each)
            for title, each in corruptions.items()
        }
        rows[f"Example {number}"] = [
            replace(view, caption=f"{title}\n{view.caption}") for title, view in views.items()
        ]
    subject = f"Where {model.name} looks for '{label}' as images degrade"
    return AttentionResult(subject, options.method, rows, stacked=True, versions=versions(model=model))


def _rows(images: ImageSet, files: Sequence[str], pictures: list[str]) -> list[int]:
    column, wanted = (images.table["file"], files) if files else (images.records["picture"], pictures)
    if unknown := [name for name in wanted if not (column == name).any()]:
        raise InputError(f"'{images.name}' has no image {unknown[0]}. Give its path as the gallery shows it.")
    return [int(np.argmax(column == name)) for name in wanted]
