"""What a subgroup analysis says."""

from dataclasses import asdict

import numpy as np

from ..impact.result import METRIC_TITLES, Estimate, Meaning, Performance, SubgroupResult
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
_MOST_LISTED = 8
_LINES = {"claim": "the claim", "rest": "the rest of its set", "reference": "the reference"}
_MEANINGS = {
    Meaning.POSITIVE: "Positive",
    Meaning.NEGATIVE: "Negative",
    Meaning.UNKNOWN: "Unknown, left out",
    Meaning.CLASS: "A class of its own",
}


def _name(attribute: str, group: str) -> str:
    return f"{capitalised(attribute)}: {group}" if attribute else group


def _at(level: Level, result: SubgroupResult) -> list[tuple[str, Estimate]]:
    """The estimates at this level, the gravest first. A result of format 2 has no levels, only shortfalls."""
    found = [
        (each.role, e)
        for each in result.sets
        for e in each.estimates
        if (Level.ALARM if e.below_overall or e.below_claim else e.level) is level
    ]
    return sorted(
        found,
        key=lambda item: (
            bool(item[1].attribute) and level is Level.UNKNOWN,
            not item[1].below_claim,
            item[1].metric not in ("sensitivity", "specificity"),
            item[1].high or 0,
        ),
    )


def _groups(found: list[tuple[str, Estimate]]) -> list[str]:
    return list(dict.fromkeys(f"{e.attribute} '{e.group}'" for _, e in found if e.attribute))


def _against(found: list[tuple[str, Estimate]]) -> str:
    return " or ".join(dict.fromkeys(_LINES[_compared_with(e)] for _, e in found))


def _compared_with(estimate: Estimate) -> str:
    return estimate.compared_with or ("claim" if estimate.below_claim else "reference")


def banner(result: SubgroupResult) -> Banner:
    return _alarm(result) or _too_little_evidence(result) or _nothing_found(result)


def _alarm(result: SubgroupResult) -> Banner | None:
    shortfalls = _at(Level.ALARM, result)
    groups = _groups(shortfalls)
    # Where a whole set falls short, naming some of its groups would point the wrong way.
    if whole := [(role, e) for role, e in shortfalls if not e.attribute]:
        role = next(each.role for each in reversed(result.sets) if each.role in dict(whole))
        own = [item for item in whole if item[0] == role]
        measures = listing(METRIC_TITLES[e.metric] for _, e in own)
        text = f"{measures}: worse than {_against(own)}, by more than chance explains."
        also = f" The model also falls short in {count(len(groups), 'group')}." if groups else ""
        return Banner(Level.ALARM, f"The {role} set as a whole falls short", text + also)
    for each in reversed(result.sets):
        if each.beats_guessing is Level.ALARM:
            text = f"{_overall(each)} Check the model, and that labels and scores were read as you meant."
            return Banner(
                Level.ALARM, f"On the {each.role} set, the model does no better than guessing", text
            )
    if not groups:
        return None
    text = (
        f"For {listing(groups, most=4)}, the model does worse than {_against(shortfalls)}, by more than chance "
        "explains."
    )
    return Banner(
        Level.ALARM, f"{count(len(groups), 'group')} {'falls' if len(groups) == 1 else 'fall'} short", text
    )


def _too_little_evidence(result: SubgroupResult) -> Banner | None:
    every = [estimate for each in result.sets for estimate in each.estimates]
    if all(estimate.estimate is None for estimate in every):
        return Banner(
            Level.UNKNOWN, "Too few patients to tell", "No value is estimable. Add labelled patients."
        )
    if result.margin is None:
        text = "This run did not test whether there were enough labelled patients to show one. Run it again."
        return Banner(Level.UNKNOWN, "No shortfall detected", text)
    if result.gaps:
        return Banner(Level.UNKNOWN, "Not everything could be tested", " ".join(result.gaps))
    if unsettled := _at(Level.UNKNOWN, result):
        sets = dict.fromkeys(f"the {role} set as a whole" for role, e in unsettled if not e.attribute)
        text = (
            f"{_overall(result.sets[-1])} A shortfall was not found, but cannot be ruled out for "
            f"{listing([*sets, *_groups(unsettled)], most=4)}. More labelled patients there would settle it."
        )
        return Banner(Level.UNKNOWN, "Too few labelled patients to rule out a shortfall", text)
    for each in result.sets:
        if each.beats_guessing is Level.UNKNOWN:
            text = f"{_overall(each)} Label more patients of each class."
            return Banner(
                Level.UNKNOWN, f"The {each.role} set does not show that the model beats guessing", text
            )
    if not any(estimate.level for estimate in every):
        text = (
            f"{_overall(result.sets[0])} For a verdict, choose subgroups or a second set, or enter a claim."
        )
        return Banner(Level.UNKNOWN, "Measured, but compared with nothing", text)
    return None


def _nothing_found(result: SubgroupResult) -> Banner:
    supported, points = _at(Level.NONE, result), f"{100 * (result.margin or 0):g} points"
    shown = [
        (bool(result.claimed), "The evidence supports each claim."),
        (len(result.sets) > 1, f"The deployment set is not {points} worse than the reference."),
        (bool(_groups(supported)), f"No group is {points} worse than the rest of its set."),
        (not result.claimed, "No claim was entered, so whether these values are good enough was not tested."),
    ]
    text = " ".join([_overall(result.sets[-1]), *(sentence for holds, sentence in shown if holds)])
    return Banner(Level.NONE, "No shortfall", text)


def _overall(each: Performance) -> str:
    values = {e.metric: value_text(e) for e in each.estimates if not e.attribute}
    shown = ("sensitivity", "specificity") if "sensitivity" in values else ("accuracy",)
    return f"On the {each.role} set, {listing(f'{name} is {values[name]}' for name in shown)}."


def _form(metric: str) -> str:
    return {"auc": ".2f", "brier": ".2f", "calibration": "+z.2f"}.get(metric, ".0%")


def value_text(estimate: Estimate) -> str:
    if estimate.estimate is None:
        return "not estimable"
    form = _form(estimate.metric)
    return f"{estimate.estimate:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def _comparisons(level: Level, result: SubgroupResult) -> list[Block]:
    overall = {e.metric: e.estimate for e in result.sets[0].estimates if not e.attribute}

    def line(e: Estimate) -> str:
        against = _compared_with(e)
        value = e.compared_value if e.level else (result.claimed if e.below_claim else overall)[e.metric]
        return capitalised(_LINES[against]) + (
            ": not estimable" if value is None else f": {value:{_form(e.metric)}}"
        )

    rows = [
        [_name(e.attribute, e.group), role.capitalize(), METRIC_TITLES[e.metric], value_text(e), line(e)]
        for role, e in _at(level, result)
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
        [Bullets(result.gaps)] if result.gaps and _alarm(result) else []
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
