"""Whether a group falls short, is shown not to, or has too few patients to say.

Only measures that do not follow prevalence are compared between groups or sets. The others count if claimed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import stats

from ...cases.judging.answers import Answers
from ...stats.intervals import Metric, fixed, weighted_sum
from ...verdicts import Level, gravity
from .metrics import WHOLE, Group, Part, members_of
from .result import METRIC_TITLES, Estimate

MARGIN = 0.1
"""Green rules out a shortfall of this size."""
_ALPHA = 0.05
_ONE_SIDED = 1 - 2 * _ALPHA
_FREE_OF_PREVALENCE = ("sensitivity", "specificity", "auc")


@dataclass(frozen=True)
class Labelled:
    """The labelled images of one set."""

    whole: Part
    groupings: Mapping[str, pd.Series] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    metric: str
    against: str
    own: Metric
    other: Metric
    margin: float = MARGIN
    may_alarm: bool = True

    def level(self, alpha: float) -> Level:
        """Green needs no correction for the number of comparisons, as it takes all of them to pass."""
        difference = weighted_sum([self.own, self.other], [1, -1])
        if difference(1 - 2 * alpha).high < 0:
            return Level.ALARM if self.may_alarm else Level.UNKNOWN
        return Level.NONE if difference(_ONE_SIDED).low >= -self.margin else Level.UNKNOWN


def estimates(
    sets: Sequence[Labelled], claimed: Mapping[str, float], conditions: int = 1
) -> list[list[Estimate]]:
    """For each set, the whole and then each group. Any set after the first is also compared with the first.

    The chance of a false alarm is shared among the model's conditions. Of each part, half is for the whole sets.
    """
    found: list[tuple[int, Group, dict[str, Metric], list[Comparison]]] = []
    for number, each in enumerate(sets):
        reference = sets[0].whole if number and not labelling_skew(sets[0].whole) else None
        trusted = trusted_despite(labelling_skew(each.whole))
        for group, rows in ({WHOLE: None} | members_of(each.groupings)).items():
            own = each.whole if rows is None else each.whole.take(rows)
            rest = None if rows is None or rows.all() else each.whole.take(~rows)
            comparisons = [
                *with_claims(own, claimed, 0 if rows is None else MARGIN),
                *(compared(own, rest, "rest") if rest else ()),
                *(compared(own, reference, "reference") if reference else ()),
            ]
            comparisons = [replace(c, may_alarm=c.metric in trusted) for c in comparisons]
            found.append((number, group, own.metrics, comparisons))
    tested = Counter(
        group == WHOLE
        for _, group, _, comparisons in found
        for c in comparisons
        if np.isfinite(c.own().estimate)
    )
    by_set: list[list[Estimate]] = [[] for _ in sets]
    for number, group, metrics, comparisons in found:
        alpha = _ALPHA / conditions / max(len(tested), 1) / max(tested[group == WHOLE], 1)
        levels = defaultdict(list)
        for comparison in comparisons:
            levels[comparison.metric].append((comparison.level(alpha), comparison))
        by_set[number] += [_estimate(group, name, metric, levels[name]) for name, metric in metrics.items()]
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
    mix = pd.Series(own.answers.truth[shared]).value_counts(normalize=True)
    matched = weighted_sum([other.recalls[name] for name in mix.index], mix.to_numpy())
    # The images of a class that cannot be compared might all be wrong.
    margin = MARGIN - float((~shared).mean())
    return [Comparison("accuracy", against, own.take(shared).metrics["accuracy"], matched, margin)]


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


def labelling_skew(whole: Part) -> int:
    """1 if images that the model flags are clearly likelier to have a label, -1 if less likely, otherwise 0."""
    shares = labelled_shares(whole.answers)
    if shares is None or min(shares) > 0.8 * max(shares):
        return 0
    return int(np.sign(shares[0] - shares[1]))


def trusted_despite(skew: int) -> Collection[str]:
    """Labels that favour flagged images flatter the sensitivity, so a shortfall in it still stands."""
    return ("ppv", "npv", "sensitivity" if skew > 0 else "specificity") if skew else METRIC_TITLES


def labelled_shares(answers: Answers) -> tuple[float, float] | None:
    """Among flagged images and among the others, unless chance explains the difference."""
    flagged = answers.said_of_all
    totals, labelled = (
        np.array([(each == 1).sum(), (each == 0).sum()]) for each in (flagged, flagged[answers.rows])
    )
    if not totals.all() or stats.fisher_exact([labelled, totals - labelled]).pvalue > 0.001:
        return None
    return labelled[0] / totals[0], labelled[1] / totals[1]
