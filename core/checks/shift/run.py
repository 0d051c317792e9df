"""The shift test on two sets, with or without images. Stores nothing but the feature cache."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...cases.cases import Cases, labelled_alike
from ...cases.columns import has_outputs
from ...cases.image_set import ImageSet, decoded_alike, pictured
from ...cases.judging.task import Names, task_of
from ...cases.outputs import shared_outputs, table_outputs
from ...cases.scores import checked_threshold
from ...errors import InputError
from ...networks.default_encoder import default_encoder, strong_encoder
from ...networks.encoder import Encoder
from ...stats.sample import Sample, joined
from ...wording import count
from ..contract import Inputs
from ..samples import pixel_loader, sample_of, table_sample, versions
from .catalogue import METHODS
from .comparison import compare
from .effort import with_effort
from .explanation.explain import explain
from .faults import change_trier, with_faults
from .recorded import counted_columns, is_bookkeeping, uncompared_columns, with_one_name_for_sites
from .result import ShiftResult
from .settings import Settings, ShiftOptions


def shift_test(
    reference: Cases,
    deployment: Cases,
    method: str = "auto",
    alpha: float = 0.05,
    seed: int = 0,
    *,
    effort: str | None = None,
    attributes: Sequence[str] | None = None,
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
        effort: "quick", or "thorough", which adds a stronger and slower encoder. By default thorough on a GPU.
        attributes: the columns that count where both sets record them. By default those about patients and
            acquisition, such as sex, age, site, device and view.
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
        effort=effort,
        attributes=None if attributes is None else tuple(attributes),
    )
    return compare_sets(
        reference, [deployment], ShiftOptions(settings, task_of(positive, positive_from, threshold))
    )


def run(inputs: Inputs, options: ShiftOptions) -> ShiftResult:
    reference, deployment = inputs.scored("reference", "deployment")
    return compare_sets(reference, [deployment], options)


def compare_sets(
    reference: Cases, deployment: Sequence[Cases], options: ShiftOptions, encoder: Encoder | None = None
) -> ShiftResult:
    """The deployment side may be several sets, taken as one."""
    if options.task.threshold is not None:  # Refuse before the slow part.
        scores = table_outputs(reference).values.to_numpy().ravel()
        checked_threshold(options.task.threshold, scores[np.isfinite(scores)])
    compared = sampled_images([reference, *deployment], options.settings)
    found = samples_for(compared, options.settings, encoder)
    found.notes.extend(
        f"Only a sample of '{whole.recorded_name}' has images, so {own.describe()} were compared. "
        "MUKS compares all results."
        for whole, own in zip([reference, *deployment], compared, strict=True)
        if own is not whole
    )
    first, *others = found.samples
    try_change = change_trier(found.images[0], found.encoder) if found.encoder else None
    explainer = partial(explain, try_change=try_change, task=options.task)
    settings = replace(
        options.settings, attributes=first.counted, effort="thorough" if found.strong else "quick"
    )
    result = compare(first, joined(*others), settings, pixel_loader(*found.images), explainer)
    return replace(
        result,
        notes=[*result.notes, *found.notes],
        blind=found.blind,
        versions=versions(found.encoder, strong=found.strong) | reference.model,
    )


def sampled_images(sets: Sequence[Cases], settings: Settings) -> Sequence[Cases]:
    """Where every set has images, a set with a sample of them stands for that sample."""
    images = [own for own in map(pictured, sets) if own is not None]
    return images if len(images) == len(sets) and not METHODS[settings.method].needs_outputs else sets


class Compared(NamedTuple):
    samples: list[Sample]
    notes: list[str]
    images: Sequence[ImageSet] = ()
    """As they are decoded for this comparison. Empty unless every set has images."""
    encoder: Encoder | None = None
    strong: Encoder | None = None
    blind: bool = False
    """Whether there are no images, and the model's outputs could not be compared either."""


def samples_for(sets: Sequence[Cases], settings: Settings, encoder: Encoder | None = None) -> Compared:
    for cases in sets:  # Refuse before the slow part.
        if not len(cases):
            raise InputError(f"'{cases.name}' has no {cases.unit}s. Choose another set or selection.")
        cases.patient_codes()
    method, sets = METHODS[settings.method], with_one_name_for_sites(sets)
    images = [each.prepared_as(settings) for each in labelled_alike(sets) if isinstance(each, ImageSet)]
    if method.trains and len(images) < len(sets):
        raise InputError(f"{method.short_title} needs images in both sets. Use the automatic test, or MUKS.")
    sets = (
        (images := decoded_alike(*images))
        if len(images) == len(sets)
        else labelled_alike([each.by_case() for each in sets])
    )
    outputs, notes = shared_outputs(sets, required=method.needs_outputs)
    notes = notes if method.uses_outputs or method.needs_outputs else []
    counted = (
        counted_columns([each.table for each in sets], settings.attributes)
        if settings.method == "auto"
        else ()
    )
    if (lacking := len(settings.attributes or ()) - len(counted)) > 0:
        notes.append(f"{count(lacking, 'chosen column')} did not count, for want of values in both sets.")
    notes += (
        uncompared_columns([each.table for each in sets], counted)
        if settings.attributes is None and settings.method == "auto"
        else []
    )
    if len(images) < len(sets):
        compared = set.intersection(*(set(each.columns) for each in outputs))
        if not (counted or compared):
            raise InputError(
                "Without images in both sets, a shift test compares the model's outputs and the columns that count, "
                f"such as sex or site. These sets share none. {' '.join(notes)}"
            )
        notes += ["Not every set has images, so only the tables were compared."] if images else []
        notes += ["Without images, a test cannot be thorough."] if settings.effort == "thorough" else []
        found = Compared([table_sample(*each) for each in zip(sets, outputs, strict=True)], notes)
        found = found._replace(blind=not compared and any(has_outputs(each.table) for each in sets))
    else:
        encoder, strong = encoder or default_encoder(), strong_encoder(with_effort(settings).effort)
        samples = [
            sample_of(each, encoder, outputs=own, strong=strong)
            for each, own in zip(images, outputs, strict=True)
        ]
        if method.needs_faults:
            samples[0] = with_faults(samples[0], images[0], encoder)
        found = Compared(samples, [*notes, *_unequal_losses(images[0], images[-1])], images, encoder, strong)

    def without_bookkeeping(sample: Sample) -> Sample:
        kept = [name for name in sample.attributes if name in counted or not is_bookkeeping(name)]
        return replace(sample, attributes=sample.attributes[kept], counted=counted)

    return found._replace(samples=list(map(without_bookkeeping, found.samples)))


def _unequal_losses(reference: ImageSet, deployment: ImageSet) -> list[str]:
    first, second = reference.accounting().lost_share, deployment.accounting().lost_share
    if abs(first - second) < 0.05:
        return []
    return [
        f"The sets lost very different shares of their images before the test: {first:.0%} of the reference "
        f"and {second:.0%} of the deployment set. That is a change in itself, and the test cannot see those images."
    ]
