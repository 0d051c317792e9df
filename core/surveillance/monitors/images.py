"""Have the images, the patients or the results shifted, in this batch or since an earlier one?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...cases.cases import Cases
from ...cases.judging.recording import recalled
from ...checks.samples import versions
from ...checks.shift.repeated import Look, look
from ...checks.shift.run import Compared, compare_sets, samples_for
from ...checks.shift.settings import Settings, ShiftOptions
from ...verdicts import Level
from .contract import IMAGES, Observation, Signal, Watched


def watch_images(watched: Watched) -> Observation:
    terms = watched.terms
    settings = replace(terms.test, alpha=watched.alpha)
    found, compared = look_at(watched.reference, watched.batches, settings, watched.number)
    unit = compared.samples[0].unit
    signal = partial(Signal, IMAGES, pvalue=found.pvalue, alarm_line=watched.alpha)
    if found.pvalue <= watched.alpha:
        shifted = watched.batches[-found.span :]
        explaining = ShiftOptions(replace(terms.test, method="auto"), recalled(terms.task, watched.reference))
        start, shift = shifted[0].recorded_name, compare_sets(watched.reference, shifted, explaining)
        message = (
            f"The {unit}s have shifted, most likely starting with the batch '{start}'. A shift is not proof of harm: "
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
            f"Its {unit}s still add to the evidence of later batches.",
        )
    return Observation([said], [*compared.notes, *found.notes], versions(compared.encoder))


def look_at(
    reference: Cases, batches: Sequence[Cases], settings: Settings, number: int
) -> tuple[Look, Compared]:
    compared = samples_for([reference, *batches], settings)
    first, *others = compared.samples
    return look(first, others, settings, np.random.default_rng([settings.seed, number])), compared
