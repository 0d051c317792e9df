"""One look of a surveillance plan: has anything shifted, in this batch or since an earlier one?

Each look spends an equal part of the false-alarm budget. By the union bound that holds under any
dependence between looks, so the reference may be reused. Evidence accumulates because a look tests every
recent run of batches against all that came before it, on one set of permutations. Where patient IDs recur, a run
is tested against the reference alone, so that no patient is twice on one side.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...stats.limits import MOST_PERMUTATIONS, SMALLEST_ALPHA
from ...stats.pairing import MOST_TESTED_A_SIDE, Pair, pair_up
from ...stats.permutation import Permutations, TooFewPatientsError, pvalue
from ...stats.sample import Sample
from .comparison import outcome_of
from .methods.auto import aspects_of, combine
from .settings import Settings

_SPANS = (1, 2, 3, 4, 6, 9, 12, 18, 24, 36)
_MOST_AT_A_SITE = 500


class Look(NamedTuple):
    pvalue: float
    span: int
    """For an alarm, how many of the latest batches show it most clearly. Otherwise 1, or 0 if the newest batch has
    too few patients to be tested on its own."""
    notes: Sequence[str] = ()


class Series(NamedTuple):
    baseline: Sample
    batches: Sequence[Sample]


def look(reference: Sample, batches: Sequence[Sample], settings: Settings, rng: np.random.Generator) -> Look:
    """Without sites. `settings.alpha` is this look's share of the budget."""
    return looks([Series(reference, batches)], settings, settings.alpha, rng)[0]


def looks(series: Sequence[Series], settings: Settings, alpha: float, rng: np.random.Generator) -> list[Look]:
    """For all cases together, and then for each site. `alpha` is this look's share of the budget, for all of them.

    Each is permuted on its own, and judged against the largest statistic of any (Westfall and Young 1993). So many
    sites need no more permutations than one. The paper's tests give no such statistic, so they get half of alpha.
    """
    if settings.method != "auto":
        parts = min(len(series), 2)
        whole = _look_by_bonferroni(*series[0], settings, alpha / parts)
        sites = _side_by_side(series[1:], settings, alpha / parts, rng, whole_first=False)
        return [each._replace(pvalue=min(parts * each.pvalue, 1)) for each in (whole, *sites)]
    return _side_by_side(series, settings, alpha, rng, whole_first=True)


def _side_by_side(
    series: Sequence[Series], settings: Settings, alpha: float, rng: np.random.Generator, *, whole_first: bool
) -> list[Look]:
    count, found = _permutations(settings, alpha), []
    for number, each in enumerate(series):
        whole = whole_first and number == 0
        pair = pair_up(*each, rng, most_tested=MOST_TESTED_A_SIDE if whole else _MOST_AT_A_SITE)
        statistic, span, alone = _evidence(pair, len(each.batches), alpha, count, rng)
        # The statistic is the logarithm of a rarity. All cases together weigh more than any one site.
        found.append((statistic + whole * np.log10(len(series)) / 2, span, alone, pair.notes))
    largest = np.max([np.full(count + 1, -np.inf), *(each[0] for each in found)], axis=0)
    own = [pvalue(np.append(each[0][0], largest[1:])) if np.isfinite(each[0][0]) else 1.0 for each in found]
    return [
        Look(chance, span if chance <= alpha else int(alone), notes)
        for chance, (_, span, alone, notes) in zip(own, found, strict=True)
    ]


def _evidence(
    pair: Pair, batches: int, alpha: float, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, int, bool]:
    """The statistic of each assignment, the span that shows a shift best, and whether the newest batch was tested."""
    untested = np.full(count + 1, -np.inf), 0, False
    if not pair.deployed.any():
        return untested
    shuffles = pair.shuffles(count, rng)

    def sides_for(wanted: Iterable[int]) -> dict[int, Permutations]:
        sides = {}
        for span in wanted:
            with suppress(TooFewPatientsError):
                start = batches - span + 1
                sides[span] = Permutations(shuffles, alpha, start, 1 if pair.recurring else start)
        return sides

    if not (tested := sides_for(_spans(batches))):
        return untested
    try:
        aspects = aspects_of(pair, shuffles, rng)
    except TooFewPatientsError:
        return untested

    def measured(by_span: dict[int, Permutations]) -> dict[int, list[np.ndarray]]:
        return {span: [aspect.statistic(sides) for aspect in aspects] for span, sides in by_span.items()}

    statistics = measured(tested)
    combined = combine(list(chain(*statistics.values())), [aspect.weight for aspect in aspects] * len(tested))
    if pvalue(combined) > alpha:
        return combined, 1, 1 in tested

    def clarity(span: int) -> float:
        observed = statistics.get(span) or measured(sides_for([span])).get(span, [])
        return max(
            ((each[0] - each[1:].mean()) / (each[1:].std() + 1e-12) for each in observed), default=-np.inf
        )

    return combined, max(range(1, batches + 1), key=clarity), 1 in tested


def _spans(batches: int) -> list[int]:
    return sorted({min(span, batches) for span in _SPANS})


def _permutations(settings: Settings, alpha: float) -> int:
    return settings.permutations or min(round(5 / alpha) - 1, MOST_PERMUTATIONS)


def _look_by_bonferroni(
    reference: Sample, batches: Sequence[Sample], settings: Settings, alpha: float
) -> Look:
    """The paper's tests compare two sets only, so each span is a test of its own against the reference."""
    spans = sorted({1, min(3, len(batches)), _spans(len(batches))[-1]})
    count = _permutations(settings, alpha / len(spans) / max(reference.outputs.shape[1], 1))
    each = replace(settings, alpha=max(alpha, SMALLEST_ALPHA), permutations=count)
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
    return Look(corrected, span if corrected <= alpha else int(1 in found), pair.notes)
