"""Two samples in, a result out."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import numpy as np

from ... import progress
from ...stats.limits import FEWEST_PATIENTS
from ...stats.pairing import Pair, pair_up
from ...stats.permutation import TooFewPatientsError
from ...stats.sample import PixelLoader, Sample
from .catalogue import METHODS
from .feature_map import feature_map, separability
from .methods.outcome import Outcome
from .result import Counts, Explanation, FeatureMap, ShiftResult, Verdict
from .settings import Settings


def outcome_of(pair: Pair, settings: Settings, rng: np.random.Generator) -> Outcome:
    module = import_module(f".methods.{settings.method}", __package__)
    return getattr(module, settings.method)(pair, settings, rng)


def pvalue_of(
    reference: Sample, deployment: Sample, settings: Settings, load: PixelLoader | None = None
) -> float:
    """The p-value of `compare` and nothing else, for simulations."""
    rng = np.random.default_rng(settings.seed)
    try:
        return outcome_of(pair_up(reference, deployment, rng, load), settings, rng).pvalue
    except TooFewPatientsError:
        return 1.0


def _advice(pair: Pair, settings: Settings) -> str:
    if not pair.deployed.any():
        return f"Every deployment {pair.pooled.unit} is also in the reference. Choose two different sets."
    needed = FEWEST_PATIENTS * (2 if METHODS[settings.method].trains else 1)
    return (
        f"This test needs at least {needed} different patients in each set, and more at a strict false-alarm "
        "rate. Collect more patients and test again."
    )


def compare(
    reference: Sample,
    deployment: Sample,
    settings: Settings,
    load: PixelLoader | None = None,
    explain: Callable[[Pair, bool, np.random.Generator], Explanation] | None = None,
) -> ShiftResult:
    progress.report("Comparing the sets")
    rng = np.random.default_rng(settings.seed)
    pair = pair_up(reference, deployment, rng, load)
    counts = [Counts(len(sample), len(set(sample.patients))) for sample in (reference, deployment)]
    try:
        outcome = outcome_of(pair, settings, rng)
    except TooFewPatientsError:
        advice = _advice(pair, settings)
        return ShiftResult(Verdict.TOO_FEW, 1.0, settings, counts[0], counts[1], notes=[*pair.notes, advice])
    deployed: np.ndarray = pair.deployed[outcome.rows]
    for side in (0, 1):
        rows: np.ndarray = outcome.rows[deployed == side]
        tested = pair.patient[rows]
        counts[side] = replace(counts[side], tested_images=len(tested), tested_patients=len(set(tested)))
    progress.report("Looking for what changed")
    shifted = outcome.pvalue <= settings.alpha
    return ShiftResult(
        verdict=Verdict.SHIFT if shifted else Verdict.NO_SHIFT,
        pvalue=outcome.pvalue,
        settings=settings,
        reference=counts[0],
        deployment=counts[1],
        effect_size=round(separability(pair), 4) if pair.has_images else None,
        statistic=float(outcome.statistics[0]),
        statistic_name=outcome.statistic_name,
        null_distribution=[float(f"{value:.5g}") for value in outcome.statistics[1:]],
        evidence=outcome.evidence,
        notes=[*pair.notes, *outcome.notes],
        feature_map=feature_map(pair, rng) if pair.has_images else FeatureMap(),
        unit=reference.unit,
        explanation=explain(pair, shifted, rng) if explain else Explanation(),
    )
