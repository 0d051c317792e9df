"""A plan's batches as pictures: a grid of sites, and control charts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from ..checks.subgroups.result import METRIC_TITLES, claims_for
from ..checks.triage.result import Policy
from ..render.charts import (
    AMBER,
    DEPLOYMENT,
    GREY,
    RED,
    REFERENCE,
    SERIES,
    Axis,
    Chart,
    Heatmap,
    Mark,
    Series,
)
from ..verdicts import Level, gravity
from ..wording import spoken
from .look import CASES, FLAGGED, NO_RESULT, LookResult, Measure
from .monitors.signal import ANSWERS, ARRIVALS, PERFORMANCE, RESULTS, SITE, VOLUME, Signal
from .status import Looked, PlanStatus

ALL_SITES = "All sites"


def _short(name: str) -> str:
    return name if len(name) <= 16 else f"{name[:15]}…"


def _batches(shown: Sequence[Looked]) -> Axis:
    return Axis(names=[_short(look.batch) for _, look in shown])


def latest_measures(status: PlanStatus) -> dict[tuple[int, int], list[Measure]]:
    """By the version of the plan and the number of the batch, with today's labels."""
    return {(look.plan_version, n): own for _, look in status.looks for n, own in look.measures.items()}


def signals_about(status: PlanStatus, batch: LookResult) -> list[Signal]:
    """Those of its own look, and any of another look that found a fault in it. Performance counts only if it did."""
    faults = [
        signal
        for run, look in status.looks_of(batch.plan_version)
        if run.id not in status.withdrawn and look is not batch
        for signal in look.signals
        if batch.number in signal.span and status.still_stands(run, signal)
    ]
    own = [each for each in batch.signals if each.monitor != PERFORMANCE or batch.number in each.span]
    return [*own, *faults]


def grid(status: PlanStatus, shown: Sequence[Looked]) -> Heatmap:
    cells: dict[str, dict[int, list[Level]]] = defaultdict(lambda: defaultdict(list))
    for column, (_, look) in enumerate(shown):
        signals = [each for each in signals_about(status, look) if each.attribute in ("", SITE)]
        for signal in signals:
            cells[signal.group][column].append(signal.level)
        # What could not be tested at all was not tested at any site.
        by_site = {(each.monitor, each.topic) for each in signals if each.group}
        if any(each.level is Level.UNKNOWN and (each.monitor, each.topic) not in by_site for each in signals):
            for site in {each.group for each in signals}:
                cells[site][column].append(Level.UNKNOWN)
    sites = ["", *sorted(filter(None, cells))]
    levels = [
        [min(cells[site][column], key=gravity, default=None) for column in range(len(shown))]
        for site in sites
    ]
    caption = (
        "The gravest signal about each batch, also from later looks. Performance shows here only where a claim was "
        "missed."
    )
    return Heatmap(
        "Sites by batch",
        _batches(shown).names,
        [site or ALL_SITES for site in sites],
        [[0.0] * len(shown)] * len(sites),
        [[each.word.replace(" ", "\n") if each else "" for each in row] for row in levels],
        caption=caption,
        levels=levels,
    )


def control_charts(
    status: PlanStatus, shown: Sequence[Looked], site: str = "", condition: str = ""
) -> list[Chart]:
    """Of the flagged share, the volume, and each metric that has labels."""
    measures, terms = latest_measures(status), status.versions[shown[-1][1].plan_version - 1].terms
    points: dict[str, dict[int, Measure]] = {FLAGGED: {}, CASES: {}}
    for column, (_, look) in enumerate(shown):
        for each in measures.get((look.plan_version, look.number), ()):
            if each.site == site and each.condition in ("", condition) and each.name != NO_RESULT:
                points.setdefault(each.name, {})[column] = each
    claims, of = claims_for(condition, terms.claimed), f", {spoken(condition)}" if condition else ""
    charts: list[Chart] = []
    for name, own in points.items():
        if not own:
            continue
        monitor = {FLAGGED: RESULTS, CASES: VOLUME}.get(name, PERFORMANCE)
        topic = {FLAGGED: ANSWERS, CASES: ARRIVALS}.get(name, name)
        subject = monitor, topic if name == CASES else Signal.topic_of(condition, topic), site, Level.ALARM
        alarms = [
            column
            for column, (_, look) in enumerate(shown)
            if any((s.monitor, s.topic, s.group, s.level) == subject for s in signals_about(status, look))
        ]
        if name == CASES:
            sizes = [own[column].value if column in own else 0 for column in range(len(shown))]
            series = [Series("Cases", "bars", range(len(shown)), sizes, DEPLOYMENT)]
            charts.append(
                Chart(
                    "Volume",
                    _batches(shown),
                    Axis("Cases"),
                    [*series, *_rings(alarms, dict(enumerate(sizes)))],
                )
            )
            continue
        x, values = list(own), {column: each.value for column, each in own.items()}
        low, high = ([getattr(each, end) for each in own.values()] for end in ("low", "high"))
        series = [Series("Batch", "points", x, list(values.values()), DEPLOYMENT, low, high)]
        normal = _baseline(status, shown[-1][1].plan_version, name, condition, site)
        marks = [] if normal is None else [Mark("Baseline", "y", normal, REFERENCE)]
        if name == FLAGGED and normal:
            ends = expit(logit(normal) + np.log(terms.tolerance) * np.array([-1, 1]))
            marks += [
                Mark(title, "y", float(end), GREY) for title, end in zip(("Tolerance", ""), ends, strict=True)
            ]
        marks += [Mark("Claim", "y", claims[name], SERIES[4])] if name in claims else []
        title = "Share flagged" if name == FLAGGED else METRIC_TITLES[name]
        charts.append(
            Chart(
                title + of,
                _batches(shown),
                Axis("With 95% intervals", percent=name != "auc"),
                [*series, *_rings(alarms, values)],
                marks,
            )
        )
    return charts


def _rings(alarms: list[int], values: dict[int, float]) -> list[Series]:
    shown = [column for column in alarms if column in values]
    return [Series("Alarm", "rings", shown, [values[column] for column in shown], RED)] if shown else []


def _baseline(status: PlanStatus, version: int, name: str, condition: str, site: str) -> float | None:
    """As the plan began. The site's own if it has one."""
    first = [(look.plan_version, look.number) for _, look in status.first_batches(version)]
    measures = latest_measures(status)
    own = [
        each
        for key in first or [(version, 0)]
        for each in measures.get(key, ())
        if (each.name, each.condition) == (name, condition)
    ]
    own = [each for each in own if each.site == site] or [each for each in own if not each.site]
    return (
        float(np.average([each.value for each in own], weights=[each.cases for each in own])) if own else None
    )


def conditions_charted(status: PlanStatus) -> list[str]:
    return sorted({each.condition for own in latest_measures(status).values() for each in own} - {""})


def triage_rates(shown: Sequence[Looked]) -> list[Chart]:
    routed = {column: look.triage for column, (_, look) in enumerate(shown) if look.triage}
    series = [
        Series(
            route.capitalize(),
            "line",
            list(routed),
            [n[route] / sum(n.values()) for n in routed.values()],
            colour,
        )
        for route, colour in (("review", AMBER), ("discard", RED))
    ]
    marks = [Mark("Expected", "y", Policy().review_share)]
    y = Axis("Share of the batch", percent=True)
    return [Chart("Images that triage flags", _batches(shown), y, series, marks)] if routed else []
