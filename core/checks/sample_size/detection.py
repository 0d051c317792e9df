"""How often a test detects a planted shift, and how many patients that takes (Koch et al. 2024, figures 2 to 5)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from ... import progress
from ...stats.sample import PixelLoader, Sample
from ..shift.comparison import pvalue_of
from ..shift.settings import Settings
from .draws import OutOfPatientsError, Population
from .result import Rate


def detection_rate(
    pool: Sample,
    population: Population,
    settings: Settings,
    sizes: tuple[int, int, int],
    repeats: int,
    *,
    whole: bool = True,
    load: PixelLoader | None = None,
    stage: str = "Simulating",
) -> Rate | None:
    """`sizes` are the patients in the reference, to test, and to train on. None if the pool is too small.

    The deployment side keeps no attributes, as in the field.
    """
    reference, tested, training = sizes
    if training:
        settings = replace(settings, training_share=training / (training + tested))
    outcomes: list[bool] = []
    for repeat in range(repeats):
        progress.report(stage, repeat, repeats)
        rng = np.random.default_rng([settings.seed, repeat])
        try:
            first, second = population.draw(reference, tested + training, rng, whole=whole)
        except OutOfPatientsError:
            if repeat - len(outcomes) >= 0.1 * repeats:  # The draws that remain would be a biased few.
                return None
            continue
        deployment = replace(pool.take(second), attributes=pd.DataFrame())
        seeded = replace(settings, seed=int(rng.integers(2**32)))
        with progress.muted():
            outcomes.append(pvalue_of(pool.take(first), deployment, seeded, load) <= settings.alpha)
    interval = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return Rate(tested, training, float(np.mean(outcomes)), float(interval.low), float(interval.high))


def size_for(target: float, sizes: Sequence[int], rates: Sequence[float]) -> int | None:
    """The size at which the rate reaches `target`, between the sizes tried; None if it never does."""
    rising = (np.maximum.accumulate(rates) + np.minimum.accumulate(rates[::-1])[::-1]) / 2
    if not len(rising) or rising[-1] < target:
        return None
    first = int(np.argmax(rising >= target))
    around = slice(max(first - 1, 0), first + 1)
    return round(float(np.exp(np.interp(target, rising[around], np.log(sizes)[around]))))
