"""Make attention maps for two of the workspace's sets, and record them."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..images.imageset import ImageSet
from ..networks.encoder import Encoder, default_encoder
from ..networks.models import Model
from ..runs import Run
from ..views import AttentionResult
from .history import record
from .maps import SHOWN, difference_between, maps_of
from .samples import versions
from .sets import StoredSet, open_set, summarise


def run_attention(
    reference: StoredSet,
    deployment: StoredSet,
    model: Model | None,
    *,
    method: str = "gradcam",
    target: str | None = None,
    files: tuple[Sequence[str], Sequence[str]] = ((), ()),
    crop: bool = False,
    encoder: Encoder | None = None,
) -> Run:
    """Without a model, the maps are those of a classifier between the two sets."""
    stored = {"reference": reference, "deployment": deployment}
    sets = [open_set(each) for each in stored.values()]
    targets: Sequence[str | None]
    if model is None:
        encoder = encoder or default_encoder()
        model, suggested = difference_between(sets[0], sets[1], encoder, crop=crop)
        subject, targets, provenance = (
            "Where the sets differ",
            list(model.settings.classes),
            versions(encoder),
        )
    else:
        suggested = [sorted(set(images.records["picture"]))[:SHOWN] for images in sets]
        subject, targets, provenance = (
            f"Where {model.name} looks",
            [target] * 2,
            versions() | model.provenance(),
        )
    rows = {
        f"{role.capitalize()}: {images.recorded_name}": maps_of(
            model, images, _rows(images, named, pictures), method, wanted
        )
        for role, images, named, pictures, wanted in zip(stored, sets, files, suggested, targets, strict=True)
    }
    summaries = [
        summarise(role, each, images) for (role, each), images in zip(stored.items(), sets, strict=True)
    ]
    result = AttentionResult(subject, method, rows, versions=provenance)
    return record(
        "attention", f"Maps of {deployment.recorded_name} beside {reference.recorded_name}", summaries, result
    )


def _rows(images: ImageSet, files: Sequence[str], pictures: list[str]) -> list[int]:
    column, wanted = (images.table["file"], files) if files else (images.records["picture"], pictures)
    if unknown := [name for name in wanted if not (column == name).any()]:
        raise InputError(f"'{images.name}' has no image {unknown[0]}. Give its path as the gallery shows it.")
    return [int(np.argmax(column == name)) for name in wanted]
