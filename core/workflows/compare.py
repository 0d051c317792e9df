"""The shift test on two image sets. Stores nothing but the feature cache."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import InputError
from ..images.imageset import ImageSet, decoded_alike
from ..impact.explanation import explain
from ..impact.result import Task
from ..impact.task import checked_threshold
from ..networks.encoder import Encoder, default_encoder
from ..shift.methods import METHODS
from ..shift.result import Settings, ShiftResult
from ..shift.sample import Sample, joined
from ..shift.testing import compare
from .imitation import imitator, with_faults
from .judging import Names, task_of
from .outputs import shared_outputs, table_outputs
from .samples import pixel_loader, sample_of, versions


def shift_test(
    reference: ImageSet,
    deployment: ImageSet,
    method: str = "auto",
    alpha: float = 0.05,
    seed: int = 0,
    *,
    threshold: float | None = None,
    positive: Names = (),
    positive_from: float | None = None,
    **options: Any,
) -> ShiftResult:
    """Test whether the deployment images come from the same population as the reference.

    Args:
        method: "auto", "c2st", "mmdd" or "muks".
        alpha: the accepted chance of a false alarm.
        threshold, positive, positive_from: as for `subgroup_performance`. They set the expected accuracy only.
        options: the other fields of `Settings`: permutations, crop, network, resolution and epochs.
    """
    task = task_of(positive, positive_from, threshold)
    return compare_sets(reference, deployment, Settings(method, alpha, int(seed), **options), task=task)


def compare_sets(
    reference: ImageSet,
    deployment: ImageSet,
    settings: Settings,
    encoder: Encoder | None = None,
    task: Task | None = None,
) -> ShiftResult:
    task = task or Task()
    if task.threshold is not None:  # Refuse before the slow part.
        checked_threshold(task.threshold, table_outputs(reference).values.to_numpy().ravel())
    return compare_pooled(reference, [deployment], settings, encoder or default_encoder(), task)


def compare_pooled(
    reference: ImageSet, deployment: Sequence[ImageSet], settings: Settings, encoder: Encoder, task: Task
) -> ShiftResult:
    """The deployment side may be several sets, taken as one."""
    sets, (first, *others), notes = samples_for([reference, *deployment], settings, encoder)
    explainer = partial(explain, imitate=imitator(sets[0], encoder, crop=settings.crop), task=task)
    result = compare(first, joined(*others), settings, pixel_loader(*sets, crop=settings.crop), explainer)
    return replace(result, notes=[*result.notes, *notes], versions=versions(encoder) | reference.model)


def samples_for(
    sets: Sequence[ImageSet], settings: Settings, encoder: Encoder
) -> tuple[list[ImageSet], list[Sample], list[str]]:
    """The sets as they are decoded for this comparison, their arrays, and notes for the result."""
    for images in sets:  # Refuse before the slow part.
        if not len(images):
            raise InputError(f"'{images.name}' has no images. Choose another set or selection.")
        images.patient_keys()
    sets, method = decoded_alike(*sets), METHODS[settings.method]
    outputs, notes = shared_outputs(sets, required=method.needs_outputs)
    samples = [
        sample_of(images, encoder, crop=settings.crop, outputs=each)
        for images, each in zip(sets, outputs, strict=True)
    ]
    if method.needs_faults:
        samples[0] = with_faults(samples[0], sets[0], encoder, crop=settings.crop)
    return sets, samples, [*(notes if method.uses_outputs else []), *_unequal_losses(sets[0], sets[-1])]


def _unequal_losses(reference: ImageSet, deployment: ImageSet) -> list[str]:
    first, second = reference.accounting().lost_share, deployment.accounting().lost_share
    if abs(first - second) < 0.05:
        return []
    return [
        f"The sets lost very different shares of their images before the test: {first:.0%} of the reference "
        f"and {second:.0%} of the deployment set. That is a change in itself, and the test cannot see those images."
    ]
