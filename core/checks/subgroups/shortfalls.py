"""Whether a group falls short, is shown not to, or has too few patients to say.

Only measures that do not follow prevalence are compared between groups or sets. The others count if claimed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...stats.intervals import Metric, fixed, weighted_sum
from ...verdicts import Level, gravity
from .metrics import WHOLE, Group, Part, members_of
from .result import Estimate

MARGIN = 0.1
"""Green rules out a shortfall of this size."""
_ALPHA = 0.05
_ONE_SIDED = 1 - 2 * _ALPHA
_FREE_OF_PREVALENCE = ("sensitivity", "specificity", "auc")


@dataclass(frozen=True)
class Labelled:
    """One set that has labels. Its groupings are of all its cases."""

    whole: Part
    groupings: Mapping[str, pd.Series] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    metric: str
    against: str
    own: Metric
    other: Metric
    margin: float = MARGIN

    def level(self, alpha: float, green: float = _ALPHA) -> Level:
        """Green needs no correction for the number of comparisons, as it takes all of them to pass."""
        difference = weighted_sum([self.own, self.other], [1, -1])
        if difference(1 - 2 * alpha).high < 0:
            return Level.ALARM
        return Level.NONE if difference(1 - 2 * green).low >= -self.margin else Level.UNKNOWN


def estimates(
    sets: Sequence[Labelled], claimed: Mapping[str, float], conditions: int = 1
) -> list[list[Estimate]]:
    """For each set, the whole and then each group. Any set after the first is also compared with the first.

    The chance of a false alarm is shared among the model's conditions. Of each part, half is for the whole sets.
    """
    found: list[tuple[int, Group, Part, list[Comparison]]] = []
    for number, each in enumerate(sets):
        reference = sets[0].whole if number else None
        for group, rows in ({WHOLE: None} | members_of(each.groupings)).items():
            own = each.whole if rows is None else each.whole.among(rows)
            rest = None if rows is None or rows.all() else each.whole.among(~rows)
            comparisons = [
                *with_claims(own, claimed, 0 if rows is None else MARGIN),
                *(compared(own, rest, "rest") if rest else ()),
                *(compared(own, reference, "reference") if reference else ()),
            ]
            found.append((number, group, own, comparisons))
    tested = Counter(
        group == WHOLE
        for _, group, _, comparisons in found
        for c in comparisons
        if np.isfinite(c.own().estimate)
    )
    by_set: list[list[Estimate]] = [[] for _ in sets]
    for number, group, own, comparisons in found:
        alpha = _ALPHA / conditions / max(len(tested), 1) / max(tested[group == WHOLE], 1)
        levels = defaultdict(list)
        for comparison in comparisons:
            level = comparison.level(alpha)
            levels[comparison.metric].append(
                (Level.UNKNOWN if level is Level.NONE and own.doubt else level, comparison)
            )
        by_set[number] += [
            _estimate(group, name, metric, levels[name]) for name, metric in own.metrics.items()
        ]
    return by_set


def with_claims(own: Part, claimed: Mapping[str, float], margin: float) -> Iterator[Comparison]:
    for name, value in claimed.items():
        if name in own.metrics:
            yield Comparison(name, "claim", own.metrics[name], fixed(value), margin)


def compared(own: Part, other: Part, against: str) -> list[Comparison]:
    if own.answers.flagged is not None:
        return [
            Comparison(name, against, own.metrics[name], other.metrics[name])
            for name in _FREE_OF_PREVALENCE
            if name in own.metrics and name in other.metrics
        ]
    # With many classes, the other side's accuracy is taken at this side's mix of them.
    shared = np.isin(own.answers.truth, list(other.recalls))
    if not shared.any():
        return [Comparison("accuracy", against, own.metrics["accuracy"], fixed(np.nan))]
    weights = np.ones(len(shared)) if own.weights is None else own.weights
    mix = pd.Series(weights[shared] / weights[shared].sum()).groupby(own.answers.truth[shared]).sum()
    matched = weighted_sum([other.recalls[name] for name in mix.index], mix.to_numpy())
    # The images of a class that cannot be compared might all be wrong.
    margin = MARGIN - float(np.average(~shared, weights=weights))
    return [Comparison("accuracy", against, own.share(own.answers.correct, shared), matched, margin)]


def _estimate(group: Group, name: str, metric: Metric, levels: list[tuple[Level, Comparison]]) -> Estimate:
    value = metric()
    estimate, low, high = map(_number, value[:3])
    found = Estimate(*group, name, estimate, low, high, value.patients)
    if not levels:
        return found
    level, decisive = min(levels, key=lambda item: gravity(item[0]))
    short = {comparison.against for each, comparison in levels if each is Level.ALARM}
    return replace(
        found,
        below_overall=bool(short - {"claim"}),
        below_claim="claim" in short,
        level=level,
        compared_with=decisive.against,
        compared_value=_number(decisive.other().estimate),
    )


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def beats_guessing(whole: Part) -> Level:
    """By Youden's index, which is 0 for any answers that ignore the image and 1 for perfect ones."""
    if (classes := len(whole.recalls)) < 2:
        return Level.UNKNOWN
    terms = [*whole.recalls.values(), fixed(-1)]
    index = weighted_sum(terms, np.full(classes + 1, 1 / (classes - 1)))(_ONE_SIDED)
    if index.estimate < 1e-9 and index.high < 0.5:
        return Level.ALARM
    return Level.NONE if index.low > MARGIN else Level.UNKNOWN
