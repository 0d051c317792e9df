"""Is each claim met, overall and in each group? Without claims: does the device do as well as in its baseline?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...cases.columns import column_in
from ...cases.groups import groups_of
from ...checks.subgroups.labelling import MOST_WITHOUT_RESULT, left_out_words
from ...checks.subgroups.metrics import Part
from ...checks.subgroups.result import METRIC_TITLES, claims_for
from ...checks.subgroups.shortfalls import Comparison, compared, with_claims
from ...render.phrases import metric_text
from ...verdicts import Level
from ...wording import count, listing, spoken
from .contract import Observation, Watched
from .outcomes import Outcomes, outcomes_of
from .settling import labels_to_settle
from .signal import PERFORMANCE, SITE, Signal
from .timeline import Timeline, site_column

_WITHOUT_CLAIMS = ("sensitivity", "specificity", "accuracy")
# Without a claim, a smaller fall raises no alarm.
_LEAST_FALL = 0.02


class Group(NamedTuple):
    attribute: str
    name: str
    codes: np.ndarray | None = None
    """For each case of the timeline. None for all cases."""
    code: int = 0


class Evidence(NamedTuple):
    span: list[int]
    part: Part


def watch_performance(watched: Watched) -> Observation:
    conditions = watched.timeline.once(outcomes_of)
    each = replace(watched, alpha=watched.alpha / len(conditions))
    return Observation(
        [
            signal.of_condition(own.name)
            for own in conditions
            for signal in _ConditionWatch(each, own).signals()
        ]
    )


def sites_of(timeline: Timeline) -> list[Group]:
    return [Group(SITE, name, timeline.site, code) for code, name in enumerate(timeline.sites) if code]


def subgroups_of(timeline: Timeline) -> tuple[list[Group], list[str]]:
    """The plan's, and the columns that no set has."""
    groups, lacking = [], []
    for wanted in timeline.terms.subgroups:
        name = next((found for table in timeline.tables if (found := column_in(table, wanted))), None)
        if name is None:
            lacking.append(spoken(wanted))
        elif name not in (site_column(table, timeline.terms) for table in timeline.tables):
            first = next(table[name] for table in timeline.tables if name in table)
            codes, names = timeline.groups(groups_of(timeline.column(name).infer_objects(), first))
            groups += [Group(spoken(name), each, codes, code) for code, each in enumerate(names)]
    return groups, lacking


class _ConditionWatch:
    def __init__(self, watched: Watched, outcomes: Outcomes) -> None:
        self.watched, self.timeline, self.outcomes = watched, watched.timeline, outcomes
        self.claimed = claims_for(outcomes.name, self.timeline.terms.claimed)
        # Labels may come years late, so the horizon counts batches that have some.
        labelled = outcomes.labelled(watched.all_batches)
        latest = labelled[-self.timeline.terms.horizon :]
        self._labelled = [i for i in labelled if i in latest or self.timeline.sets[i].number in watched.fresh]
        self._whole: dict[tuple[int, ...], tuple[Part, np.ndarray]] = {}
        self._parts: dict[tuple[object, ...], Part] = {}

    def signals(self) -> Iterator[Signal]:
        watched, unknown = self.watched, partial(Signal, PERFORMANCE, Level.UNKNOWN)
        if unsettled := self.outcomes.unsettled(watched.all_batches):
            names = listing(watched.period([i]) for i in unsettled)
            message = (
                f"The plan does not settle what some labels or results of {names} "
                "mean. Subgroups shows them, and a new version of the plan can name them."
            )
            yield unknown("Some labels could not be read", message, topic="labels")
        if not (labelled := self._labelled):
            for metric, claim in self.claimed.items():
                yield unknown(
                    _headline(metric, Level.UNKNOWN),
                    f"No case has a label yet. {labels_to_settle(metric, claim)}",
                    topic=metric,
                )
            if not self.claimed:
                yield unknown("No labels yet", "Performance is measured once some cases have a true label.")
            return
        subgroups, lacking = self.timeline.once(subgroups_of)
        if lacking:
            yield unknown(
                "Some subgroups cannot be told", f"No table has {listing(lacking)}.", topic="subgroups"
            )
        sites = [each for each in sites_of(self.timeline) if each.code in watched.scopes]
        groups = [Group("", ""), *sites, *(each for each in subgroups if self._was_seen(each))]
        measurable = self._of(labelled[-1:], groups[0]).part.metrics
        metrics = list(self.claimed) or [name for name in _WITHOUT_CLAIMS if name in measurable][:2]
        for number, group in enumerate(groups):
            alpha = watched.alpha_of(number, len(groups)) / len(metrics)
            for metric in metrics:
                signal = self._judge(metric, group, alpha)
                yield replace(
                    signal, group=group.name, attribute=group.attribute, topic=metric, alarm_line=alpha
                )

    def _was_seen(self, group: Group) -> bool:
        assert group.codes is not None
        return bool((group.codes[: self.timeline.starts[self.watched.position + 1]] == group.code).any())

    def _of(self, span: list[int], group: Group) -> Evidence:
        if (key := tuple(span)) not in self._whole:
            self._whole[key] = self.outcomes.part(span)
        whole, rows = self._whole[key]
        if group.codes is None:
            return Evidence(span, whole)
        if (own := (key, group.attribute, group.code)) not in self._parts:
            self._parts[own] = whole.among(group.codes[rows] == group.code)
        return Evidence(span, self._parts[own])

    def _judge(self, metric: str, group: Group, alpha: float) -> Signal:
        watched, topic = self.watched, Signal.topic_of(self.outcomes.name, metric)
        recent = watched.since_restart(PERFORMANCE, topic, group.name, self._labelled)
        baseline = self.outcomes.labelled(watched.window(PERFORMANCE, topic, group.name).baseline)
        recent = [i for i in recent if metric in self.claimed or i not in baseline]
        unknown = partial(
            Signal, PERFORMANCE, Level.UNKNOWN, _headline(metric, Level.UNKNOWN, metric in self.claimed)
        )
        if not recent:
            return unknown("No later batch has labels yet.")
        if metric not in self.claimed and not baseline:
            own = self._of(recent, group).part.metrics.get(metric)
            seen = f"It is {metric_text(metric, own())}. " if own else ""
            return unknown(
                f"{seen}The plan has no claim and its baseline no labels, so there is nothing to compare it with."
            )
        fresh = [i for i in recent if self.timeline.sets[i].number in watched.fresh]
        audited = self.outcomes.audited(recent)
        tried = recent[-1:], fresh, audited, recent[-2:], recent[-4:], recent
        spans = dict.fromkeys(map(tuple, filter(None, tried)))
        evidence = [self._of(list(span), group) for span in spans]
        tests = [
            (each, test)
            for each in evidence
            if (test := self._comparison(metric, each.part, baseline, group))
        ]
        if not tests:
            return unknown("It cannot be measured with these labels and results.")
        short = [(each, test) for each, test in tests if _falls_short(test, alpha / len(tests))]
        if short:
            each, test = min(short, key=lambda item: item[1].own().high)
            signal = Signal(
                PERFORMANCE,
                Level.ALARM,
                _headline(metric, Level.ALARM, metric in self.claimed),
                f"{self._figures(each, test)} {left_out_words(each.part.left_out)}".strip(),
            )
            return watched.about(signal, 0, each.span)
        each, test = max(tests, key=lambda item: len(item[0].span))
        if each.part.doubt:  # Audited batches can earn green on their own.
            each, test = next((item for item in tests if item[0].span == audited), (each, test))
        doubt = self._doubt(each, tests, alpha / len(tests))
        level = Level.UNKNOWN if doubt else Level.NONE
        headline = _headline(metric, level, metric in self.claimed)
        return Signal(PERFORMANCE, level, headline, f"{self._figures(each, test)} {doubt}".strip())

    def _comparison(self, metric: str, part: Part, baseline: list[int], group: Group) -> Comparison | None:
        if metric in self.claimed:
            return next(with_claims(part, {metric: self.claimed[metric]}, 0), None)
        for like in (group, Group("", "")):
            normal = self._of(baseline, like)
            test = next(
                (each for each in compared(part, normal.part, "baseline") if each.metric == metric), None
            )
            if test and not normal.part.doubt and not np.isnan(test.other().estimate):
                return test
        return None

    def _doubt(self, whole: Evidence, tests: list[tuple[Evidence, Comparison]], alpha: float) -> str:
        """Why it is not green, if it is not."""
        test, cases = next(test for each, test in tests if each is whole), len(whole.part.patient)
        if whole.part.doubt and (test.metric not in ("ppv", "npv") or whole.part.is_represented):
            return whole.part.doubt
        if test.level(0) is not Level.NONE:
            if test.against != "claim":
                return "A fall of 10 points is not ruled out."
            return labels_to_settle(test.metric, test.other().estimate, test.own, cases, alpha)
        if np.isnan(whole.part.answers.said_of_all).mean() > MOST_WITHOUT_RESULT:
            return "It leaves out the cases with no result, which are more than 5%."
        if any(each.level(0.01) is Level.ALARM for _, each in tests):
            return "The latest labels look worse, and more of them would settle it."
        return ""

    def _figures(self, evidence: Evidence, test: Comparison) -> str:
        against = "a claim of" if test.against == "claim" else "the baseline's"
        return (
            f"In {self.watched.period(evidence.span)}, on {count(len(evidence.part.patient), 'labelled case')}, it is "
            f"{metric_text(test.metric, test.own())}, against {against} {metric_text(test.metric, test.other())}."
        )


def _falls_short(test: Comparison, alpha: float) -> bool:
    least = 0 if test.against == "claim" else _LEAST_FALL
    return test.other().estimate - test.own().estimate > least and test.level(alpha) is Level.ALARM


def _headline(metric: str, level: Level, claimed: bool = True) -> str:
    endings = {
        Level.ALARM: ("is worse than in the baseline", "misses its claim"),
        Level.UNKNOWN: ("lacks evidence", "lacks evidence"),
        Level.NONE: ("is as in the baseline", "meets its claim"),
    }
    return f"{METRIC_TITLES[metric]} {endings[level][claimed]}"
