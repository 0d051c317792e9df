"""The shift test on two image sets. Stores nothing but the feature cache."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ..errors import InputError
from ..images.imageset import ImageSet, decoded_alike
from ..impact.explanation import explain
from ..networks.encoder import Encoder, default_encoder
from ..shift.methods import METHODS
from ..shift.result import Settings, ShiftResult
from ..shift.testing import compare
from ..wording import listing
from .imitation import imitator
from .outputs import table_outputs
from .samples import pixel_loader, sample_of, versions


def shift_test(
    reference: ImageSet,
    deployment: ImageSet,
    method: str = "auto",
    alpha: float = 0.05,
    seed: int = 0,
    **options: Any,
) -> ShiftResult:
    """Test whether the deployment images come from the same population as the reference.

    Args:
        method: "auto", "c2st", "mmdd" or "muks".
        alpha: the accepted chance of a false alarm.
        options: the other fields of `Settings`: permutations, crop, network, resolution and epochs.
    """
    return compare_sets(reference, deployment, Settings(method, alpha, int(seed), **options))


def compare_sets(
    reference: ImageSet, deployment: ImageSet, settings: Settings, encoder: Encoder | None = None
) -> ShiftResult:
    sets = decoded_alike(reference, deployment)
    for images in sets:  # Refuse before the slow part.
        if not len(images):
            raise InputError(f"'{images.name}' has no images. Choose another set or selection.")
        images.patient_keys()
    outputs, notes = _shared_outputs(sets, required=METHODS[settings.method].needs_outputs)
    encoder = encoder or default_encoder()
    first, second = (
        sample_of(images, encoder, crop=settings.crop, outputs=values)
        for images, values in zip(sets, outputs, strict=True)
    )
    explainer = partial(explain, imitate=imitator(sets[0], encoder, crop=settings.crop))
    result = compare(first, second, settings, pixel_loader(*sets, crop=settings.crop), explainer)
    notes = [*result.notes, *(notes if settings.method == "auto" else []), *_unequal_losses(*sets)]
    return replace(result, notes=notes, versions=versions(encoder) | reference.model)


def _shared_outputs(sets: list[ImageSet], *, required: bool) -> tuple[list[pd.DataFrame], list[str]]:
    """Both sets' model outputs if they are complete and comparable; otherwise none, and why."""
    found = [table_outputs(images) for images in sets]
    if required and (faulty := [outputs for outputs in found if outputs.problem]):
        raise InputError(" ".join(o.problem + o.files for o in faulty) + " Correct the table, or use 'auto'.")
    problems = [outputs.problem for outputs in found if outputs.files]
    first, second = (list(outputs.values.columns) for outputs in found)
    if first and second and first != second:
        problems.append(
            f"The reference has the outputs {listing(first)}, the deployment set {listing(second)}."
        )
        if required:
            raise InputError(f"{problems[0]} Give both the same columns.")
    if problems:
        return [pd.DataFrame()] * 2, [f"The model's outputs were not used. {' '.join(problems)}"]
    return [outputs.values for outputs in found], []


def _unequal_losses(reference: ImageSet, deployment: ImageSet) -> list[str]:
    first, second = reference.accounting().lost_share, deployment.accounting().lost_share
    if abs(first - second) < 0.05:
        return []
    return [
        f"The sets lost very different shares of their images before the test: {first:.0%} of the reference "
        f"and {second:.0%} of the deployment set. That is a change in itself, and the test cannot see those images."
    ]
