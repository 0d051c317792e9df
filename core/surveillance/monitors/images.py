"""Have the images shifted, in this batch or since an earlier one?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...cases.image_set import ImageSet
from ...cases.judging.recording import recalled
from ...checks.samples import versions
from ...checks.shift.repeated import Look, look
from ...checks.shift.run import compare_sets, samples_for
from ...checks.shift.settings import Settings, ShiftOptions
from ...networks.default_encoder import default_encoder
from ...networks.encoder import Encoder
from ...verdicts import Level
from .contract import IMAGES, Observation, Signal, Watched


def watch_images(watched: Watched) -> Observation:
    terms, encoder = watched.terms, default_encoder()
    found, notes = look_at(
        watched.reference, watched.batches, replace(terms.test, alpha=watched.alpha), watched.number, encoder
    )
    signal = partial(Signal, IMAGES, pvalue=found.pvalue, alarm_line=watched.alpha)
    if found.pvalue <= watched.alpha:
        shifted = watched.batches[-found.span :]
        explaining = ShiftOptions(replace(terms.test, method="auto"), recalled(terms.task, watched.reference))
        start, shift = shifted[0].recorded_name, compare_sets(watched.reference, shifted, explaining, encoder)
        message = (
            f"The images have shifted, most likely starting with the batch '{start}'. A shift is not proof of harm: "
            "the finding is the place to record what people conclude."
        )
        said = signal(Level.ALARM, "Shift detected", message, likely_start=start, shift=shift)
    elif found.span:
        said = signal(
            Level.NONE,
            "No shift detected",
            "The evidence up to this batch stays below the plan's alarm line.",
        )
    else:
        said = signal(
            Level.UNKNOWN,
            "Too few patients to tell",
            "Its images still add to the evidence of later batches.",
        )
    return Observation([said], notes, versions(encoder))


def look_at(
    reference: ImageSet,
    batches: Sequence[ImageSet],
    settings: Settings,
    number: int,
    encoder: Encoder | None = None,
) -> tuple[Look, list[str]]:
    _, (first, *others), notes = samples_for([reference, *batches], settings, encoder or default_encoder())
    found = look(first, others, settings, np.random.default_rng([settings.seed, number]))
    return found, [*found.notes, *notes]
