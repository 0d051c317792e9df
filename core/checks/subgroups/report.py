"""What a subgroup analysis says."""

from dataclasses import asdict

import numpy as np

from ...cases.judging.task import Meaning
from ...render.blocks import Block, Bullets, Section, Table, Text, side_by_side
from ...render.charts import GREY, RED, ROLE_COLOURS, SERIES, Axis, Chart, Heatmap, Mark, Series
from ...verdicts import Level
from ...wording import capitalised, spoken
from .result import METRIC_TITLES, Estimate, Performance, SubgroupResult
from .verdict import COMPARED_WITH, alarm_banner, at_level, compared_with, number_format, value_text

_PLOTTED = {
    "sensitivity": "positives caught",
    "specificity": "negatives cleared",
    "accuracy": "right answers",
    "auc": "ranking, from 0.5 (guessing) to 1",
}
_TABLES = (
    ("accuracy", "sensitivity", "specificity", "auc"),
    ("ppv", "npv", "brier", "calibration", "class_accuracy"),
)
_MOST_LISTED = 8
_MEANINGS = {
    Meaning.POSITIVE: "Positive",
    Meaning.NEGATIVE: "Negative",
    Meaning.UNKNOWN: "Unknown, left out",
    Meaning.CLASS: "A class of its own",
}


def _name(attribute: str, group: str) -> str:
    return f"{capitalised(attribute)}: {group}" if attribute else group


def _comparisons(level: Level, result: SubgroupResult) -> list[Block]:
    overall = {e.metric: e.estimate for e in result.sets[0].estimates if not e.attribute}

    def line(e: Estimate) -> str:
        against = compared_with(e)
        value = e.compared_value if e.level else (result.claimed if e.below_claim else overall)[e.metric]
        return capitalised(COMPARED_WITH[against]) + (
            ": not estimable" if value is None else f": {value:{number_format(e.metric)}}"
        )

    rows = [
        [_name(e.attribute, e.group), role.capitalize(), METRIC_TITLES[e.metric], value_text(e), line(e)]
        for role, e in at_level(level, result)
    ]
    header, more = ["Group", "Set", "Measure", "Value (95% interval)", "Against"], len(rows) - _MOST_LISTED
    rest = [Text(f"The tables of all values mark {more} more.", quiet=True)] if more > 0 else []
    return [Table(header, rows[:_MOST_LISTED]), *rest] if rows else []


def _labels(judged: list[Performance]) -> list[Block]:
    images = [{(value.name, value.meaning): value.images for value in each.labels} for each in judged]
    values = sorted(
        {value for each in images for value in each}, key=lambda v: (list(Meaning).index(v[1]), v[0])
    )
    rows = [
        [name, _MEANINGS[meaning], *(f"{each.get((name, meaning), 0):,}" for each in images)]
        for name, meaning in values
    ]
    return [Table(["Label", "Counts as", *(f"Images, {each.role}" for each in judged)], rows)] if rows else []


def sections(result: SubgroupResult) -> list[Section]:
    judged = [each for each in result.sets if each.estimates]
    metrics = {estimate.metric for estimate in judged[0].estimates}
    legend = (
        "Each dot is a value, and its line the range in which the true value most likely lies (95% interval). A "
        "row without a dot has fewer than five patients of the kind that the measure needs."
    )
    forests = side_by_side([_forest(result, metric) for metric in _PLOTTED if metric in metrics])
    gaps: list[Block] = (
        [Bullets(result.gaps)] if result.gaps and alarm_banner(result) else []
    )  # Else in the banner.
    found = [
        Section("Where the model falls short", _comparisons(Level.ALARM, result)),
        Section("Performance by subgroup", [Text(result.task), *forests, Text(legend, quiet=True)]),
        Section("What is not settled", [*gaps, *_comparisons(Level.UNKNOWN, result)]),
        Section("How the labels were read", _labels(judged)),
        Section("Points to note", [Bullets(result.notes)] if result.notes else []),
        Section(
            "Who is in the sets, and how the model errs",
            side_by_side([*_shares(result), *_reliability(judged), *map(_confusion, judged)]),
        ),
        *(Section(f"All values for the {each.role} set", _tables(each), technical=True) for each in judged),
        Section(
            "Method",
            [Text(_MEASURES), Text(_VERDICT if result.margin else _VERDICT_OF_FORMAT_2)],
            technical=True,
        ),
    ]
    return [section for section in found if section.blocks]


_MEASURES = (
    "Values count images, and intervals allow for images of one patient being alike: Wilson's interval at the "
    "effective sample size, and a score interval for the AUC. The Brier score is the mean squared error of the "
    "scores, and the calibration gap is the mean score minus the share that is positive; for both, 0 is best."
)
_VERDICT = (
    "Sensitivity, specificity and AUC are compared between each group and the rest of its set, and between the "
    "deployment set and the reference. Accuracy and predictive values follow how common the condition is, so they "
    "are judged only against a claim; with more than two classes, accuracy is compared at the same mix of classes. "
    "A value falls short if its whole one-sided interval does, with the 5% chance of a false alarm shared among all "
    "comparisons (Bonferroni). Green takes evidence that each whole set meets the claims and beats guessing, and "
    "that no other comparison is 10 points short."
)
_VERDICT_OF_FORMAT_2 = (
    "A group falls short if the upper end of its one-sided interval, corrected for the number of groups "
    "(Bonferroni), is below the reference's overall value or the claim. Each measure is judged on its own."
)


def _forest(result: SubgroupResult, metric: str) -> Chart:
    judged = [
        (each.role, [e for e in each.estimates if e.metric == metric])
        for each in result.sets
        if each.estimates
    ]
    rows = list(dict.fromkeys((e.attribute, e.group) for _, found in judged for e in found))
    attributes = list(dict.fromkeys(attribute for attribute, _ in rows))
    rows.sort(key=lambda row: attributes.index(row[0]))
    series, short = [], []
    for offset, (role, found) in zip((-0.16, 0.16) if len(judged) > 1 else (0,), judged, strict=True):
        shown = [e for e in found if e.estimate is not None]
        y = [rows.index((e.attribute, e.group)) + offset for e in shown]
        x, low, high = (
            np.array([(e.estimate, e.low, e.high) for e in shown], dtype=float).reshape(-1, 3).T.tolist()
        )
        series.append(Series(role.capitalize(), "points", x, y, ROLE_COLOURS[role], low, high))
        short += [(x[i], y[i]) for i, e in enumerate(shown) if e.below_overall or e.below_claim]
    if short:
        series.append(Series("Falls short", "rings", [p[0] for p in short], [p[1] for p in short], RED))
    overall = judged[0][1][0].estimate
    marks = [Mark("Overall", "x", overall, GREY)] if overall is not None else []
    marks += [Mark("Claimed", "x", result.claimed[metric], SERIES[4])] if metric in result.claimed else []
    return Chart(
        f"{METRIC_TITLES[metric]}: {_PLOTTED[metric]}",
        Axis(percent=metric != "auc"),
        Axis(names=[_name(*row) for row in rows]),
        series,
        marks,
    )


def _shares(result: SubgroupResult) -> list[Block]:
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
    names = Axis(names=[_name(*row) for row in rows])
    return (
        [Chart("Share of the images", Axis(percent=True, limits=(-0.03, 1.05)), names, series)]
        if rows
        else []
    )


def _reliability(judged: list[Performance]) -> list[Block]:
    series = [Series("Ideal", "line", [0, 1], [0, 1], GREY)]
    for each in judged:
        if each.reliability:
            x, y, low, high = zip(*each.reliability, strict=True)
            series.append(Series(each.role.capitalize(), "points", x, y, ROLE_COLOURS[each.role], low, high))
    axes = Axis("The model's score", percent=True), Axis("Share that is positive", percent=True)
    caption = "A calibrated model's scores can be read as chances, and lie on the line."
    return [Chart("Calibration", *axes, series, caption=caption)] if len(series) > 1 else []


def _confusion(each: Performance) -> Heatmap:
    shares = [[number / max(sum(row), 1) for number in row] for row in each.confusion]
    labels = [[f"{number:,}" for number in row] for row in each.confusion]
    title = f"Labels against answers, {each.role} set"
    classes = list(map(spoken, each.classes))
    return Heatmap(title, classes, classes, shares, labels, "The model's answer", "True label")


def _tables(each: Performance) -> list[Block]:
    cells = {(e.attribute, e.group, e.metric): e for e in each.estimates}
    groups = list(dict.fromkeys((e.attribute, e.group) for e in each.estimates))

    def cell(estimate: Estimate) -> str:
        if estimate.below_overall or estimate.below_claim:
            return f"{value_text(estimate)}, short"
        unsettled = estimate.level is Level.UNKNOWN and estimate.estimate is not None
        return f"{value_text(estimate)}, not settled" if unsettled else value_text(estimate)

    tables: list[Block] = []
    for wanted in _TABLES:
        if metrics := [metric for metric in wanted if (*groups[0], metric) in cells]:
            rows = [
                [
                    _name(*group),
                    f"{cells[*group, 'accuracy'].patients:,}",
                    *(cell(cells[*group, m]) for m in metrics),
                ]
                for group in groups
            ]
            tables.append(Table(["Group", "Patients", *(METRIC_TITLES[metric] for metric in metrics)], rows))
    return tables


def rows(result: SubgroupResult) -> list[dict[str, object]]:
    return [{"set": each.role, **asdict(estimate)} for each in result.sets for estimate in each.estimates]
