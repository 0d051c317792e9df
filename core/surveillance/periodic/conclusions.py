"""One conclusion for each claim and each monitor over a period."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ...checks.audit.check import AUDIT
from ...checks.subgroups.result import METRIC_TITLES, SubgroupResult, claims_for
from ...checks.subgroups.verdict import banner, value_text
from ...render.phrases import share_text
from ...store.run import Run
from ...verdicts import Level, gravity
from ...wording import class_key, count, listing, spoken
from ..look import leading_of
from ..monitors.signal import INCIDENTS, PERFORMANCE, VOLUME, Signal, in_order, title_of
from .period import Period, VersionFigures

_OF_A_CLAIM = {Level.ALARM: "Not met", Level.UNKNOWN: "Lacks evidence", Level.NONE: "Met"}


class Conclusion(NamedTuple):
    subject: str
    level: Level
    verdict: str
    basis: str


def conclusions_of(period: Period) -> list[Conclusion]:
    claims = [each for figures in period.versions for each in _claims(period, figures)]
    return [
        *claims,
        *(_audit(audit.name, run) for audit, run in period.audits if run),
        *filter(
            None,
            (
                _monitor(period, name)
                for name in in_order(s.monitor for look in period.looks for s in look.signals)
            ),
        ),
    ]


def _claims(period: Period, figures: VersionFigures) -> Iterator[Conclusion]:
    claimed, performance = figures.plan.terms.claimed, figures.performance
    parts: dict[str, SubgroupResult | None] = dict(performance.parts) if performance else {}
    for name in claimed:  # A claim gets its row even where nothing could be measured.
        if (condition := class_key(name.rpartition(":")[0])) or not parts:
            parts.setdefault(condition, None)
    for condition, part in parts.items():
        for metric, claim in claims_for(condition, claimed).items():
            least = f"{claim:g}" if metric == "auc" else share_text(claim)
            of = f" for {spoken(condition)}" if condition else ""
            level, basis = (
                _claim(part, metric, performance.gaps if performance else [])
                if part
                else (Level.UNKNOWN, figures.why_no_performance or "No case has a label for it.")
            )
            topic = Signal.topic_of(condition, metric)
            missed = [
                s
                for version, s in period.faults
                if (version, s.monitor, s.topic) == (figures.plan.version, PERFORMANCE, topic)
            ]
            if missed and level is not Level.ALARM:  # Good months can hide bad ones in the period's figure.
                first = min(missed, key=lambda signal: bool(signal.group))
                level, basis = (
                    Level.ALARM,
                    f"It was missed{first.where}. {first.message} Over the whole period: {basis}",
                )
            yield Conclusion(
                f"{METRIC_TITLES[metric]}{of} of at least {least}{period.of_version(figures.plan)}",
                level,
                _OF_A_CLAIM[level],
                basis,
            )


def _audit(name: str, run: Run) -> Conclusion:
    return Conclusion(
        f"Audit of {name}", run.level or Level.UNKNOWN, run.headline, AUDIT.banner(AUDIT.result_of(run)).text
    )


def _claim(part: SubgroupResult, metric: str, gaps: list[str]) -> tuple[Level, str]:
    [measured] = part.sets
    own = [each for each in measured.estimates if each.metric == metric]
    if not own or own[0].estimate is None:
        return Level.UNKNOWN, " ".join(
            [f"It cannot be estimated from {count(measured.labelled, 'labelled case')}.", *part.gaps]
        )
    basis = f"{value_text(own[0])}, on {count(measured.labelled, 'labelled case')}."
    level = own[0].level or Level.UNKNOWN
    if level is not Level.ALARM and (
        short := [f"{each.attribute} {each.group}" for each in own[1:] if each.below_claim]
    ):
        return Level.ALARM, f"{basis} It is missed for {listing(short)}."
    if gaps := list(dict.fromkeys([*part.gaps, *gaps])):
        return Level.ALARM if level is Level.ALARM else Level.UNKNOWN, " ".join([basis, *gaps])
    return level, basis


def _monitor(period: Period, name: str) -> Conclusion | None:
    if faults := sorted(
        (s for _, s in period.faults if s.monitor == name), key=lambda s: (gravity(s.level), bool(s.group))
    ):
        others = listing((each.title.removesuffix(".") for each in faults[1:]), most=4)
        return Conclusion(
            title_of(name),
            faults[0].level,
            faults[0].title,
            faults[0].message + (f" Also: {others}." if others else ""),
        )
    if name == PERFORMANCE:
        return min(map(_performance, period.versions), key=lambda each: gravity(each.level))
    said = [[signal for signal in look.signals if signal.monitor == name] for look in period.looks]
    if name == INCIDENTS:  # Its latest word also covers those that were logged after their batch.
        said = [
            [each for each in period.status.signals if each.monitor == name and not each.level.needs_a_person]
        ]
    if not any(said) and all(name in look.monitors for look in period.looks):
        return None
    if name == VOLUME and (missing := missing_months(period)):
        return Conclusion(
            title_of(name),
            Level.UNKNOWN,
            "Some months have no cases",
            f"No counted case is dated {listing(missing, most=12, last='or')}.",
        )
    # A site's evidence adds up, so only its last word counts.
    open_ = [leading_of([s for s in own if not s.group or own is said[-1]]) for own in said]
    if not (unsettled := [each for each in open_ if each is None or each.level is not Level.NONE]):
        basis = (
            said[0][0].message
            if name == INCIDENTS
            else f"Tested in {count(len(said), 'batch')}, and nothing was found."
        )
        return Conclusion(title_of(name), Level.NONE, Level.NONE.word, basis)
    reasons = dict.fromkeys(each.title if each else "Not run" for each in unsettled)
    basis = f"Not settled in {len(unsettled)} of {count(len(said), 'batch')}: {'; '.join(reasons)}."
    return Conclusion(title_of(name), Level.UNKNOWN, "No alarm, but too little evidence", basis)


def _performance(figures: VersionFigures) -> Conclusion:
    if figures.performance is None:
        return Conclusion(title_of(PERFORMANCE), Level.UNKNOWN, "Not measured", figures.why_no_performance)
    verdict = banner(figures.performance)
    return Conclusion(title_of(PERFORMANCE), verdict.level or Level.UNKNOWN, verdict.headline, verdict.text)


def missing_months(period: Period) -> list[str]:
    """Only where batches are due every month."""
    if any(
        each.plan.terms.days_between_batches > 31 or each.unplaced or not each.by_month
        for each in period.versions
    ):
        return []
    present = {month for each in period.versions for month in each.by_month}
    return [
        str(month)
        for month in pd.period_range(period.start, period.end, freq="M")
        if str(month) not in present
    ]
