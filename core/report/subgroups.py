"""What a subgroup analysis says."""

from dataclasses import asdict

import numpy as np

from ..impact.result import METRIC_TITLES, Estimate, Performance, SubgroupResult
from ..verdicts import Level
from ..wording import capitalised, count, listing, spoken
from .blocks import Banner, Block, Bullets, Section, Table, Text, side_by_side
from .charts import GREY, RED, ROLE_COLOURS, SERIES, Axis, Chart, Heatmap, Mark, Series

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
_MOST_SHORTFALLS = 8


def _name(attribute: str, group: str) -> str:
    return f"{capitalised(attribute)}: {group}" if attribute else group


def _shortfalls(result: SubgroupResult) -> list[tuple[str, Estimate]]:
    found = [
        (each.role, e) for each in result.sets for e in each.estimates if e.below_overall or e.below_claim
    ]
    return sorted(
        found,
        key=lambda item: (
            not item[1].below_claim,
            item[1].metric not in ("sensitivity", "specificity"),
            item[1].high,
        ),
    )


def banner(result: SubgroupResult) -> Banner:
    against = "the reference's overall value" + " or the claim" * bool(result.claimed)
    shortfalls = _shortfalls(result)
    groups = list(dict.fromkeys(f"{e.attribute} '{e.group}'" for _, e in shortfalls if e.attribute))
    # Where a whole set falls short, naming some of its groups would point the wrong way.
    if whole := [(role, e) for role, e in shortfalls if not e.attribute]:
        role = whole[-1][0]
        measures = listing(METRIC_TITLES[e.metric] for each, e in whole if each == role)
        text = f"{measures}: worse than {against}, by more than chance explains."
        also = f" The model also falls short in {count(len(groups), 'group')}." * bool(groups)
        return Banner(Level.ALARM, f"The {role} set as a whole falls short", text + also)
    if groups:
        verb = "falls" if len(groups) == 1 else "fall"
        text = f"For {listing(groups, most=4)}, the model does worse than {against}, by more than chance explains."
        return Banner(Level.ALARM, f"{count(len(groups), 'group')} {verb} short", text)
    if all(estimate.estimate is None for each in result.sets for estimate in each.estimates):
        return Banner(
            Level.UNKNOWN, "Too few patients to tell", "No value is estimable. Add labelled patients."
        )
    text = f"No group is below {against} beyond chance. Where an interval is wide, a shortfall is still possible."
    return Banner(Level.NONE, "No shortfall detected", text)


def _form(metric: str) -> str:
    return {"auc": ".2f", "brier": ".2f", "calibration": "+z.2f"}.get(metric, ".0%")


def value_text(estimate: Estimate) -> str:
    if estimate.estimate is None:
        return "not estimable"
    form = _form(estimate.metric)
    return f"{estimate.estimate:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def _shortfall_table(result: SubgroupResult) -> list[Block]:
    overall = {e.metric: e.estimate for e in result.sets[0].estimates if not e.attribute}

    def line(e: Estimate) -> str:
        value = result.claimed[e.metric] if e.below_claim else overall[e.metric]
        return f"{value:{_form(e.metric)}} {'claimed' if e.below_claim else 'in the reference'}"

    rows = [
        [_name(e.attribute, e.group), role.capitalize(), METRIC_TITLES[e.metric], value_text(e), line(e)]
        for role, e in _shortfalls(result)
    ]
    header, more = (
        ["Group", "Set", "Measure", "Value (95% interval)", "Against"],
        len(rows) - _MOST_SHORTFALLS,
    )
    rest = [Text(f"The charts and the tables of all values mark {more} more.", quiet=True)] * (more > 0)
    return [Table(header, rows[:_MOST_SHORTFALLS]), *rest] if rows else []


def sections(result: SubgroupResult) -> list[Section]:
    judged = [each for each in result.sets if each.estimates]
    metrics = {estimate.metric for estimate in judged[0].estimates}
    shortfalls = _shortfall_table(result)
    legend = (
        "Each dot is a value, and its line the range in which the true value most likely lies (95% interval). A "
        "row without a dot has fewer than five patients of the kind that the measure needs."
    )
    forests = side_by_side([_forest(result, metric) for metric in _PLOTTED if metric in metrics])
    return [
        *([Section("Where the model falls short", shortfalls)] if shortfalls else []),
        Section("Performance by subgroup", [Text(result.task), *forests, Text(legend, quiet=True)]),
        *([Section("Points to note", [Bullets(result.notes)])] if result.notes else []),
        Section(
            "Who is in the sets, and how the model errs",
            side_by_side([*_shares(result), *_reliability(judged), *map(_confusion, judged)]),
        ),
        *(Section(f"All values for the {each.role} set", _tables(each), technical=True) for each in judged),
        Section("Method", [Text(_METHOD)], technical=True),
    ]


_METHOD = (
    "Values count images, and intervals allow for images of one patient being alike: Wilson's interval at the "
    "effective sample size, and a score interval for the AUC. A group falls short if the upper end of its "
    "one-sided interval, corrected for the number of groups (Bonferroni), is below the line. Each measure is "
    "judged on its own. The Brier score is the mean squared error of the scores, and the calibration gap is the "
    "mean score minus the share that is positive; for both, 0 is best."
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
        return value_text(estimate) + ", short" * (estimate.below_overall or estimate.below_claim)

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
