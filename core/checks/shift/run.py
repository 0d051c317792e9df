"""The shift test on two image sets. Stores nothing but the feature cache."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...cases.cases import labelled_alike
from ...cases.image_set import ImageSet, decoded_alike
from ...cases.judging.task import Names, task_of
from ...cases.outputs import shared_outputs, table_outputs
from ...cases.scores import checked_threshold
from ...errors import InputError
from ...networks.default_encoder import default_encoder
from ...networks.encoder import Encoder
from ...stats.sample import Sample, joined
from ..contract import Inputs
from ..samples import pixel_loader, sample_of, versions
from .catalogue import METHODS
from .comparison import compare
from .explanation.explain import explain
from .faults import change_trier, with_faults
from .result import ShiftResult
from .settings import Settings, ShiftOptions


def shift_test(
    reference: ImageSet,
    deployment: ImageSet,
    method: str = "auto",
    alpha: float = 0.05,
    seed: int = 0,
    *,
    permutations: int | None = None,
    crop: bool = False,
    network: str | None = None,
    resolution: int | None = None,
    epochs: int = 25,
    threshold: float | None = None,
    positive: Names = (),
    positive_from: float | None = None,
) -> ShiftResult:
    """Test whether the deployment images come from the same population as the reference.

    The p-value is (1 + permutations of patients that reach the observed statistic) / (1 + permutations).
    C2ST, MMDD and MUKS follow Koch et al. 2024; "auto" combines several statistics.

    Args:
        method: "auto", "c2st", "mmdd" or "muks".
        alpha: the accepted chance of a false alarm.
        permutations: by default 999, or more where alpha needs it.
        crop: cut fundus photographs to their circle.
        network, resolution, epochs: train C2ST or MMDD end to end, in place of a head on cached features.
        threshold, positive, positive_from: as for `subgroup_performance`. They set the expected accuracy only.

    >>> result = shift_test(open_images("validation"), open_images("darker"))
    >>> result.shifted, result.pvalue
    (True, 0.001)
    """
    settings = Settings(
        method,
        alpha,
        int(seed),
        permutations,
        crop=crop,
        network=network,
        resolution=resolution,
        epochs=epochs,
    )
    return compare_sets(
        reference, [deployment], ShiftOptions(settings, task_of(positive, positive_from, threshold))
    )


def run(inputs: Inputs, options: ShiftOptions) -> ShiftResult:
    reference, deployment = inputs.scored("reference", "deployment")
    return compare_sets(reference, [deployment], options)


def compare_sets(
    reference: ImageSet, deployment: Sequence[ImageSet], options: ShiftOptions, encoder: Encoder | None = None
) -> ShiftResult:
    """The deployment side may be several sets, taken as one."""
    if options.task.threshold is not None:  # Refuse before the slow part.
        checked_threshold(options.task.threshold, table_outputs(reference).values.to_numpy().ravel())
    encoder = encoder or default_encoder()
    sets, (first, *others), notes = samples_for([reference, *deployment], options.settings, encoder)
    explainer = partial(explain, try_change=change_trier(sets[0], encoder), task=options.task)
    result = compare(first, joined(*others), options.settings, pixel_loader(*sets), explainer)
    return replace(result, notes=[*result.notes, *notes], versions=versions(encoder) | reference.model)


def samples_for(
    sets: Sequence[ImageSet], settings: Settings, encoder: Encoder
) -> tuple[list[ImageSet], list[Sample], list[str]]:
    """The sets as they are decoded for this comparison, their arrays, and notes for the result."""
    for images in sets:  # Refuse before the slow part.
        if not len(images):
            raise InputError(f"'{images.name}' has no images. Choose another set or selection.")
        images.patient_keys()
    sets, method = decoded_alike(*(images.prepared_as(settings) for images in sets)), METHODS[settings.method]
    outputs, notes = shared_outputs(sets, required=method.needs_outputs)
    sets = labelled_alike(sets)
    samples = [sample_of(images, encoder, outputs=each) for images, each in zip(sets, outputs, strict=True)]
    if method.needs_faults:
        samples[0] = with_faults(samples[0], sets[0], encoder)
    return sets, samples, [*(notes if method.uses_outputs else []), *_unequal_losses(sets[0], sets[-1])]


def _unequal_losses(reference: ImageSet, deployment: ImageSet) -> list[str]:
    first, second = reference.accounting().lost_share, deployment.accounting().lost_share
    if abs(first - second) < 0.05:
        return []
    return [
        f"The sets lost very different shares of their images before the test: {first:.0%} of the reference "
        f"and {second:.0%} of the deployment set. That is a change in itself, and the test cannot see those images."
    ]
