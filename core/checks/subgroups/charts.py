"""The charts of a subgroup analysis."""

import numpy as np

from ...render.blocks import Block
from ...render.charts import GREY, RED, ROLE_COLOURS, SERIES, Axis, Chart, Heatmap, Mark, Series
from ...wording import capitalised, spoken
from .result import METRIC_TITLES, Estimate, Performance, SubgroupResult

PLOTTED = {
    "sensitivity": "positives caught",
    "specificity": "negatives cleared",
    "accuracy": "right answers",
    "auc": "ranking, from 0.5 (guessing) to 1",
}


def group_title(attribute: str, group: str) -> str:
    return f"{capitalised(attribute)}: {group}" if attribute else "Whole set"


def wholes(result: SubgroupResult, metric: str) -> dict[tuple[str, str], Estimate]:
    """By condition and role."""
    return {
        (name, each.role): estimate
        for name, part in result.parts.items()
        for each in part.sets
        for estimate in each.estimates
        if estimate.metric == metric and not estimate.attribute
    }


def _offsets(sets: int) -> tuple[float, ...]:
    return (-0.16, 0.16) if sets > 1 else (0,)


def _dots(role: str, by_height: dict[float, Estimate]) -> Series:
    shown = {y: e for y, e in by_height.items() if e.estimate is not None}
    x, low, high = (
        np.array([(e.estimate, e.low, e.high) for e in shown.values()], dtype=float).reshape(-1, 3).T.tolist()
    )
    return Series(role.capitalize(), "points", x, list(shown), ROLE_COLOURS[role], low, high)


def forest_chart(result: SubgroupResult, metric: str) -> Chart:
    judged = [
        (each.role, [e for e in each.estimates if e.metric == metric])
        for each in result.sets
        if each.estimates
    ]
    rows = list(dict.fromkeys((e.attribute, e.group) for _, found in judged for e in found))
    attributes = list(dict.fromkeys(attribute for attribute, _ in rows))
    rows.sort(key=lambda row: attributes.index(row[0]))
    series, short = [], []
    for offset, (role, found) in zip(_offsets(len(judged)), judged, strict=True):
        shown = {rows.index((e.attribute, e.group)) + offset: e for e in found}
        series.append(_dots(role, shown))
        short += [(e.estimate or 0, y) for y, e in shown.items() if e.below_overall or e.below_claim]
    if short:
        series.append(Series("Falls short", "rings", [p[0] for p in short], [p[1] for p in short], RED))
    overall = judged[0][1][0].estimate
    marks = [Mark("Overall", "x", overall, GREY)] if overall is not None else []
    marks += [Mark("Claimed", "x", result.claimed[metric], SERIES[4])] if metric in result.claimed else []
    return Chart(
        f"{METRIC_TITLES[metric]}: {PLOTTED[metric]}",
        Axis(percent=metric != "auc"),
        Axis(names=[group_title(*row) for row in rows]),
        series,
        marks,
    )


def condition_charts(result: SubgroupResult) -> list[Block]:
    names, charts = list(result.parts), list[Block]()
    for metric in ("sensitivity", "specificity", "auc"):
        found, series = wholes(result, metric), []
        roles = list(dict.fromkeys(role for _, role in found))
        for offset, role in zip(_offsets(len(roles)), roles, strict=False):
            shown = {names.index(name) + offset: e for (name, own), e in found.items() if own == role}
            series.append(_dots(role, shown))
        if series:
            rows = Axis(names=[capitalised(spoken(name)) for name in names])
            charts.append(
                Chart(
                    f"{METRIC_TITLES[metric]}: {PLOTTED[metric]}", Axis(percent=metric != "auc"), rows, series
                )
            )
    return charts


def share_charts(result: SubgroupResult) -> list[Block]:
    rows = list(dict.fromkeys((size.attribute, size.group) for each in result.sets for size in each.sizes))
    attributes = list(dict.fromkeys(attribute for attribute, _ in rows))
    rows.sort(key=lambda row: attributes.index(row[0]))
    series = [
        Series(
            each.role.capitalize(),
            "points",
            [s.share for s in each.sizes],
            [rows.index((s.attribute, s.group)) + 0.2 * (i - 0.5) for s in each.sizes],
            ROLE_COLOURS[each.role],
        )
        for i, each in enumerate(result.sets)
    ]
    names = Axis(names=[group_title(*row) for row in rows])
    return (
        [Chart(f"Share of the {result.unit}s", Axis(percent=True, limits=(-0.03, 1.05)), names, series)]
        if rows
        else []
    )


def calibration_charts(judged: list[Performance]) -> list[Block]:
    series = [Series("Ideal", "line", [0, 1], [0, 1], GREY)]
    for each in judged:
        if each.reliability:
            x, y, low, high = zip(*each.reliability, strict=True)
            series.append(Series(each.role.capitalize(), "points", x, y, ROLE_COLOURS[each.role], low, high))
    axes = Axis("The model's score", percent=True), Axis("Share that is positive", percent=True)
    caption = "A calibrated model's scores can be read as chances, and lie on the line."
    return [Chart("Calibration", *axes, series, caption=caption)] if len(series) > 1 else []


def confusion_chart(each: Performance) -> Heatmap:
    shares = [[number / max(sum(row), 1) for number in row] for row in each.confusion]
    labels = [[f"{number:,}" for number in row] for row in each.confusion]
    title = f"Labels against answers, {each.role} set" + (" (estimated)" if each.weighted else "")
    classes = list(map(spoken, each.classes))
    return Heatmap(title, classes, classes, shares, labels, "The model's answer", "True label")
