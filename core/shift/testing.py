"""Two samples in, a result out."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .. import progress
from .auto import auto
from .c2st import c2st
from .landscape import landscape, separability
from .mmdd import mmdd
from .muks import muks
from .pairing import Pair, pair_up
from .permutation import FEWEST_PATIENTS, Outcome, TooFewPatientsError
from .result import Counts, Settings, ShiftResult, Verdict
from .sample import PixelLoader, Sample

METHODS: dict[str, Callable[[Pair, Settings, np.random.Generator], Outcome]] = {
    "auto": auto,
    "c2st": c2st,
    "mmdd": mmdd,
    "muks": muks,
}


def pvalue_of(reference: Sample, deployment: Sample, settings: Settings) -> float:
    """The p-value of `compare` and nothing else, for simulations."""
    rng = np.random.default_rng(settings.seed)
    try:
        return METHODS[settings.method](pair_up(reference, deployment, rng), settings, rng).pvalue
    except TooFewPatientsError:
        return 1.0


def compare(
    reference: Sample, deployment: Sample, settings: Settings, load: PixelLoader | None = None
) -> ShiftResult:
    progress.report("Comparing the sets")
    rng = np.random.default_rng(settings.seed)
    pair = pair_up(reference, deployment, rng, load)
    counts = [Counts(len(sample), len(set(sample.patients))) for sample in (reference, deployment)]
    try:
        outcome = METHODS[settings.method](pair, settings, rng)
    except TooFewPatientsError:
        needed = FEWEST_PATIENTS * (2 if settings.method in ("c2st", "mmdd") else 1)
        advice = (
            f"This test needs at least {needed} different patients in each set, and more at a strict alpha."
        )
        return ShiftResult(Verdict.TOO_FEW, 1.0, settings, counts[0], counts[1], notes=[*pair.notes, advice])
    for side in (0, 1):
        tested = pair.patient[outcome.rows[pair.deployed[outcome.rows] == side]]
        counts[side] = replace(counts[side], tested_images=len(tested), tested_patients=len(set(tested)))
    progress.report("Mapping the sets")
    return ShiftResult(
        verdict=Verdict.SHIFT if outcome.pvalue <= settings.alpha else Verdict.NO_SHIFT,
        pvalue=outcome.pvalue,
        settings=settings,
        reference=counts[0],
        deployment=counts[1],
        effect_size=round(separability(pair), 4),
        statistic=float(outcome.statistics[0]),
        statistic_name=outcome.statistic_name,
        null_distribution=[float(f"{value:.5g}") for value in outcome.statistics[1:]],
        evidence=outcome.evidence,
        notes=[*pair.notes, *outcome.notes],
        landscape=landscape(pair, rng),
    )
