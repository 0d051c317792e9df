"""One look of a surveillance plan: has anything shifted, in this batch or since an earlier one?

Each look spends an equal part of the false-alarm budget. By the union bound that holds under any
dependence between looks, so the reference may be reused. Evidence accumulates because a look tests every
recent run of batches against all that came before it, on one set of permutations. Where patient IDs recur, a run
is tested against the reference alone, so that no patient is twice on one side.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...stats.limits import MOST_PERMUTATIONS
from ...stats.pairing import pair_up
from ...stats.permutation import Permutations, TooFewPatientsError, pvalue
from ...stats.sample import Sample
from .comparison import outcome_of
from .methods.auto import aspects_of, combine
from .settings import Settings

_SPANS = (1, 2, 3, 4, 6, 9, 12, 18, 24, 36)


class Look(NamedTuple):
    pvalue: float
    span: int
    """For an alarm, how many of the latest batches show it most clearly. Otherwise 1, or 0 if the newest batch has
    too few patients to be tested on its own."""
    notes: Sequence[str] = ()


def look(reference: Sample, batches: Sequence[Sample], settings: Settings, rng: np.random.Generator) -> Look:
    """`settings.alpha` is this look's share of the budget."""
    spans = sorted({min(span, len(batches)) for span in _SPANS})
    if settings.method != "auto":
        return _look_by_bonferroni(reference, batches, settings, sorted({1, min(3, spans[-1]), spans[-1]}))
    pair = pair_up(reference, batches, rng)
    shuffles = pair.shuffles(_permutations(settings, 1), rng)

    def sides_for(wanted: Iterable[int]) -> dict[int, Permutations]:
        sides = {}
        for span in wanted:
            with suppress(TooFewPatientsError):
                start = len(batches) - span + 1
                sides[span] = Permutations(shuffles, settings.alpha, start, 1 if pair.recurring else start)
        return sides

    if not (tested := sides_for(spans)):
        return Look(1.0, 0, pair.notes)
    try:
        aspects = aspects_of(pair, shuffles, rng)
    except TooFewPatientsError:
        return Look(1.0, 0, pair.notes)
    statistics = [aspect.statistic(sides) for sides in tested.values() for aspect in aspects]
    found = pvalue(combine(statistics, [aspect.weight for aspect in aspects] * len(tested)))
    if found > settings.alpha:
        return Look(found, int(1 in tested), pair.notes)

    def clarity(sides: Permutations) -> float:
        observed = (aspect.statistic(sides) for aspect in aspects)
        return max((each[0] - each[1:].mean()) / (each[1:].std() + 1e-12) for each in observed)

    every = sides_for(range(1, len(batches) + 1))
    return Look(found, max(every, key=lambda span: clarity(every[span])), pair.notes)


def _permutations(settings: Settings, comparisons: int) -> int:
    return settings.permutations or min(round(5 * comparisons / settings.alpha) - 1, MOST_PERMUTATIONS)


def _look_by_bonferroni(
    reference: Sample, batches: Sequence[Sample], settings: Settings, spans: list[int]
) -> Look:
    """The paper's tests compare two sets only, so each span is a test of its own against the reference."""
    each = replace(
        settings, permutations=_permutations(settings, len(spans) * max(reference.outputs.shape[1], 1))
    )
    found = {}
    for span in spans:
        rng = np.random.default_rng(settings.seed)
        pair = pair_up(reference, batches[-span:], rng)
        with suppress(TooFewPatientsError):
            found[span] = outcome_of(pair, each, rng).pvalue
    if not found:
        return Look(1.0, 0, pair.notes)
    span = min(found, key=lambda span: found[span])
    corrected = min(1.0, len(spans) * found[span])
    return Look(corrected, span if corrected <= settings.alpha else int(1 in found), pair.notes)
