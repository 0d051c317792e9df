"""The figures of one set in a timeline, for control charts and tables: for all cases, and for each site."""

from collections.abc import Iterator

import numpy as np

from ..checks.subgroups.result import claims_for
from ..stats.intervals import proportion
from .look import CASES, FLAGGED, NO_RESULT, Measure
from .monitors.outcomes import outcomes_of
from .monitors.timeline import Timeline


def measures_of(timeline: Timeline, position: int) -> list[Measure]:
    cases = timeline.tally.cases[:, position].astype(int).tolist()
    scopes = [scope for scope, number in enumerate(cases) if number or not scope]
    sizes = [Measure(CASES, "", timeline.sites[s], cases[s], cases[s], cases[s], cases[s]) for s in scopes]
    return [*sizes, *(each for each in _shares(timeline, position, scopes) if np.isfinite(each.value))]


def _shares(timeline: Timeline, position: int, scopes: list[int]) -> Iterator[Measure]:
    rows = timeline.rows(position)
    for outcomes in timeline.once(outcomes_of):
        for name, values in ((FLAGGED, outcomes.said.flagged), (NO_RESULT, outcomes.said.without_result)):
            for scope in scopes:
                own = np.isfinite(values[rows]) & ((timeline.site[rows] == scope) | (scope == 0))
                found = proportion(values[rows][own], timeline.patient[rows][own])
                yield Measure(name, outcomes.name, timeline.sites[scope], *found[:3], int(own.sum()))
        if not outcomes.labelled([position]):
            continue
        whole, _ = outcomes.part([position])
        usual = ("sensitivity", "specificity") if "sensitivity" in whole.metrics else ("accuracy",)
        names = dict.fromkeys([*usual, *claims_for(outcomes.name, timeline.terms.claimed)])
        for scope in scopes:
            part = whole.among(timeline.site[rows] == scope) if scope else whole
            for name in filter(part.metrics.__contains__, names):
                yield Measure(
                    name, outcomes.name, timeline.sites[scope], *part.metrics[name]()[:3], len(part.patient)
                )
