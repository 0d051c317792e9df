"""From grades to estimates, and to a verdict on each claim."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...stats.intervals import Interval
from ..subgroups.metrics import Part
from ..subgroups.shortfalls import Comparison, compared, with_claims
from .frame import Frame
from .result import ALL_CASES, MEASURED, Value, Verdict


def estimates_of(part: Part, *, of_these: bool) -> dict[str, Interval]:
    part = replace(part, of_these=of_these)
    metrics = part.metrics | {"prevalence": part.prevalence}
    return {name: metrics[name]() for name in MEASURED}


def value_of(interval: Interval) -> Value:
    return Value(None, None, None) if np.isnan(interval.estimate) else Value(*map(float, interval[:3]))


def judged_groups(frame: Frame, whole: Part) -> dict[str, Part]:
    focus = {frame.focus: whole.among(frame.table["focus"].to_numpy())} if frame.focus else {}
    return {ALL_CASES: whole, **focus}


def verdicts_on(
    groups: Mapping[str, Part], claimed: Mapping[str, float], reference: Part | None, alpha: float
) -> list[Verdict]:
    """Without claims, against the reference. `alpha` is the chance of a wrong alarm, and that of a wrong green."""

    def comparisons(part: Part) -> Iterator[Comparison]:
        if claimed:
            yield from with_claims(part, claimed, 0)
        elif reference:
            yield from compared(part, reference, "reference")

    found = [(name, each) for name, part in groups.items() for each in comparisons(part)]
    return [
        Verdict(
            name,
            each.metric,
            each.against,
            value_of(each.other()).estimate,
            value_of(each.own()),
            each.level(alpha / len(found), alpha),
        )
        for name, each in found
    ]
