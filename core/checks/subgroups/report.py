"""What a subgroup analysis says."""

from collections import defaultdict
from dataclasses import asdict

from ...cases.judging.task import Meaning
from ...render.blocks import Block, Bullets, Lead, Section, Table, Text, side_by_side
from ...verdicts import Level, with_level
from ...wording import capitalised, listing, spoken
from .charts import (
    PLOTTED,
    calibration_charts,
    condition_charts,
    confusion_chart,
    forest_chart,
    group_title,
    share_charts,
    wholes,
)
from .result import METRIC_TITLES, Estimate, Performance, SubgroupResult
from .verdict import (
    COMPARED_WITH,
    alarm_banner,
    at_level,
    banner,
    compared_with,
    named_groups,
    number_format,
    value_text,
)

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


def _comparisons(level: Level, result: SubgroupResult) -> list[Block]:
    overall = {e.metric: e.estimate for e in result.sets[0].estimates if not e.attribute}

    def line(e: Estimate) -> str:
        against = compared_with(e)
        value = e.compared_value if e.level else (result.claimed if e.below_claim else overall)[e.metric]
        return capitalised(COMPARED_WITH[against]) + (
            ": not estimable" if value is None else f": {value:{number_format(e.metric)}}"
        )

    rows = [
        [
            group_title(e.attribute, e.group),
            role.capitalize(),
            METRIC_TITLES[e.metric],
            value_text(e),
            line(e),
        ]
        for role, e in at_level(level, result)
    ]
    header, more = ["Group", "Set", "Measure", "Value (95% interval)", "Against"], len(rows) - _MOST_LISTED
    rest = [Text(f"The tables of all values mark {more} more.", quiet=True)] if more > 0 else []
    return [Table(header, rows[:_MOST_LISTED]), *rest] if rows else []


def _labels(judged: list[Performance], unit: str) -> list[Block]:
    images = [{(value.name, value.meaning): value.images for value in each.labels} for each in judged]
    values = sorted(
        {value for each in images for value in each}, key=lambda v: (list(Meaning).index(v[1]), v[0])
    )
    rows = [
        [name, _MEANINGS[meaning], *(f"{each.get((name, meaning), 0):,}" for each in images)]
        for name, meaning in values
    ]
    return (
        [Table(["Label", "Counts as", *(f"{unit.capitalize()}s, {each.role}" for each in judged)], rows)]
        if rows
        else []
    )


def sections(result: SubgroupResult) -> list[Section]:
    if len(parts := result.parts) == 1:
        return _of_one_answer(*parts.values())
    details = []
    for name, part in parts.items():
        title, judged = capitalised(spoken(name)), [each for each in part.sets if each.estimates]
        blocks = [
            banner(part),
            Text(part.task),
            *_comparisons(Level.ALARM, part),
            *(t for each in judged for t in (Lead(f"The {each.role} set"), *_tables(each))),
        ]
        details.append(Section(f"All values for {title}", blocks, technical=True))
    gaps = [f"{capitalised(spoken(name))}: {gap}" for name, part in parts.items() for gap in part.gaps]
    notes = list(
        dict.fromkeys([*result.gaps, *gaps, *(note for part in parts.values() for note in part.notes)])
    )
    return [
        Section(
            "Each condition",
            [_overview(result), Bullets(_rules(result)), *side_by_side(condition_charts(result))],
        ),
        *([Section("Points to note", [Bullets(notes)])] if notes else []),
        Section("Who is in the sets", share_charts(next(iter(parts.values())))),
        *details,
        Section("Method", [Text(_MEASURES), Text(_VERDICT)], technical=True),
    ]


def _rules(result: SubgroupResult) -> list[str]:
    """How answers were read from the outputs, and which groups fall short."""
    by_rule, short = defaultdict(list), []
    for name, part in result.parts.items():
        by_rule[part.rule].append(spoken(name))
        if groups := (named_groups(at_level(Level.ALARM, part), part)):
            short.append(f"{capitalised(spoken(name))} falls short for {listing(groups)}.")
    rules = [
        rule if len(by_rule) == 1 else f"{capitalised(listing(names))}: {rule}"
        for rule, names in by_rule.items()
    ]
    return [*filter(None, rules), *short]


def _overview(result: SubgroupResult) -> Table:
    """Of the last set that has labels."""
    values = {metric: wholes(result, metric) for metric in ("sensitivity", "specificity", "auc")}
    values, rows = {metric: found for metric, found in values.items() if found}, []
    for name, part in result.parts.items():
        key, verdict = (name, [each.role for each in part.sets if each.estimates][-1]), banner(part)
        cells = [value_text(found[key]) if key in found else "" for found in values.values()]
        rows.append([capitalised(spoken(name)), *cells, with_level(verdict.level, verdict.headline)])
    return Table(["Condition", *(METRIC_TITLES[metric] for metric in values), "Verdict"], rows)


def _of_one_answer(result: SubgroupResult) -> list[Section]:
    judged = [each for each in result.sets if each.estimates]
    metrics = {estimate.metric for estimate in judged[0].estimates}
    legend = (
        "Each dot is a value, and its line the range in which the true value most likely lies (95% interval). A "
        "row without a dot has fewer than five patients of the kind that the measure needs."
    )
    forests = side_by_side([forest_chart(result, metric) for metric in PLOTTED if metric in metrics])
    gaps: list[Block] = (
        [Bullets(result.gaps)] if result.gaps and alarm_banner(result) else []
    )  # Else in the banner.
    found = [
        Section("Where the model falls short", _comparisons(Level.ALARM, result)),
        Section(
            "Performance by subgroup",
            [Text(result.task), *forests, Text(legend, quiet=True, explains="charts")],
        ),
        Section("What is not settled", [*gaps, *_comparisons(Level.UNKNOWN, result)]),
        Section("How the labels were read", _labels(judged, result.unit)),
        Section("Points to note", [Bullets(result.notes)] if result.notes else []),
        Section(
            "Who is in the sets, and how the model errs",
            side_by_side([*share_charts(result), *calibration_charts(judged), *map(confusion_chart, judged)]),
        ),
        *(
            Section(
                f"All values for the {each.role} set", _tables(each), technical=True, has_charted_values=True
            )
            for each in judged
        ),
        Section(
            "Method",
            [Text(_MEASURES), Text(_VERDICT if result.margin else _VERDICT_OF_FORMAT_2)],
            technical=True,
        ),
    ]
    return [section for section in found if section.blocks]


_MEASURES = (
    "Values count images, or cases where the model gives one answer for several. Intervals allow for those of one "
    "patient being alike: Wilson's interval at the "
    "effective sample size, and a score interval for the AUC. Where only some cases have a label, each stands for "
    "the flagged or the cleared cases like it. The Brier score is the mean squared error of the "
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
                    group_title(*group),
                    f"{cells[*group, 'accuracy'].patients:,}",
                    *(cell(cells[*group, m]) for m in metrics),
                ]
                for group in groups
            ]
            tables.append(Table(["Group", "Patients", *(METRIC_TITLES[metric] for metric in metrics)], rows))
    return tables


def rows(result: SubgroupResult) -> list[dict[str, object]]:
    return [
        ({"condition": name} if name else {}) | {"set": each.role, **asdict(estimate)}
        for name, part in result.parts.items()
        for each in part.sets
        for estimate in each.estimates
    ]
