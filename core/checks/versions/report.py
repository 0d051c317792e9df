"""What a comparison of versions says."""

from dataclasses import asdict

import pandas as pd

from ...cases.views import View
from ...render.blocks import Banner, Block, Gallery, Section, Table, Text, points_to_note, side_by_side
from ...render.charts import DEPLOYMENT, GREY, RED, SERIES, Axis, Chart, Mark, Series
from ...verdicts import Level, gravity, with_level
from ...wording import capitalised, count, listing, spoken
from ..subgroups.charts import group_title
from .result import JUDGED, MOST_FLIPS_LISTED, TITLES, ConditionResult, Difference, VersionResult

_MOST_SHOWN = 12
_WORDS = {Level.ALARM: "Inferior", Level.UNKNOWN: "Not settled", Level.NONE: "Non-inferior"}


def _share(metric: str, value: float | None) -> str:
    return "" if value is None else f"{value:.3f}" if metric == "auc" else f"{value:.1%}"


def _change(each: Difference) -> str:
    if each.low is None or each.high is None:
        return "not estimable"
    scale, form, unit = (1, "+z.3f", "") if each.metric == "auc" else (100, "+z.1f", " points")
    ends = f"{scale * each.low:{form}} to {scale * each.high:{form}}"
    return f"{ends}{unit}" if each.difference is None else f"{scale * each.difference:{form}}{unit} ({ends})"


def _sentence(each: Difference) -> str:
    where = f" for {each.attribute} {each.group}" if each.attribute else ""
    if each.low is None:
        return f"{TITLES[each.metric]}{where} is not estimable."
    return f"{TITLES[each.metric]}{where} changes by {_change(each)}."


def _banner(part: ConditionResult, margin: float) -> Banner:
    whole = {each.metric: each for each in part.differences if not each.attribute}
    overall = [_sentence(whole[name]) for name in JUDGED[:2]]
    at = {level: [each for each in part.differences if each.verdict is level] for level in Level}
    points = f"The margin is {100 * margin:g} points."
    if worse := at[Level.ALARM]:
        groups = list(dict.fromkeys(f"{each.attribute} {each.group}" for each in worse))
        everywhere = [each for each in worse if not each.attribute]
        measures = listing(TITLES[each.metric].lower().replace("auc", "AUC") for each in everywhere)
        headline = f"The new version is inferior {f'in {measures}' if everywhere else f'for {listing(groups, most=3)}'}"
        sentences = dict.fromkeys([*map(_sentence, (everywhere or worse)[:3]), *overall])
        return Banner(Level.ALARM, headline, " ".join([*sentences, points, *part.gaps]))
    if part.gaps:
        return Banner(Level.UNKNOWN, "Not everything could be compared", " ".join(part.gaps))
    flips = sum(map(sum, part.flips))
    if not part.labelled:
        text = (
            f"The flagged share changes by {_change(whole['flagged'])}. No case has a label, so nobody knows which "
            "version is right."
            + (" An audit of the cases on which they disagree would settle it." if flips else "")
        )
        return Banner(
            Level.UNKNOWN, f"The versions disagree on {flips:,} of {count(part.compared, 'case')}", text
        )
    if open_ := [each for each in at[Level.UNKNOWN] if not each.attribute]:
        sentences = dict.fromkeys([*map(_sentence, open_), *overall])
        return Banner(
            Level.UNKNOWN,
            "Non-inferiority is not settled",
            " ".join([*sentences, points, "More labelled cases would narrow that."]),
        )
    if groups := list(dict.fromkeys(f"{each.attribute} {each.group}" for each in at[Level.UNKNOWN])):
        text = " ".join([*overall, points, f"Not settled: {listing(groups, most=4)}."])
        return Banner(
            Level.UNKNOWN, f"Non-inferior overall, but not settled for {count(len(groups), 'group')}", text
        )
    return Banner(Level.NONE, "The new version is non-inferior", " ".join([*overall, points]))


def banner(result: VersionResult) -> Banner:
    banners = {spoken(name): _banner(part, result.margin) for name, part in result.conditions.items()}
    if len(banners) == 1:
        [(name, only)] = banners.items()
        return Banner(only.level, f"{capitalised(name)}. {only.headline}", only.text) if name else only
    level = min((each.level or Level.UNKNOWN for each in banners.values()), key=gravity)
    names = [name for name, each in banners.items() if each.level is level]
    headline = f"{_WORDS[level]} for {len(names)} of {count(len(banners), 'condition')}"
    return Banner(level, headline, f"{capitalised(listing(names, most=20))}.")


def _table(differences: list[Difference], *, groups: bool) -> Table:
    rows = [
        [
            *([group_title(each.attribute, each.group)] if groups else []),
            TITLES[each.metric],
            _share(each.metric, each.old),
            _share(each.metric, each.new),
            _change(each),
            _WORDS[each.verdict] if each.verdict else "",
        ]
        for each in differences
    ]
    return Table(
        [*(["Group"] if groups else []), "Measure", "Old", "New", "Difference (95% interval)", "Verdict"],
        rows,
        (*([3] if groups else []), 3, 1.5, 1.5, 5, 2.5),
    )


def _chart(part: ConditionResult, metric: str, margin: float) -> list[Block]:
    own = [each for each in part.differences if each.metric == metric]
    shown = {row: each for row, each in enumerate(own) if each.difference is not None}
    x, low, high = (
        [100 * getattr(each, name) for each in shown.values()] for name in ("difference", "low", "high")
    )
    series = [Series("New less old", "points", x, list(shown), DEPLOYMENT, low, high)]
    if worse := [row for row, each in shown.items() if each.verdict is Level.ALARM]:
        series.append(
            Series("Inferior", "rings", [100 * (shown[row].difference or 0) for row in worse], worse, RED)
        )
    marks = [
        Mark("No change", "x", 0, GREY),
        *([Mark("Margin", "x", -100 * margin, SERIES[4])] if metric in JUDGED else []),
    ]
    rows = Axis(names=[group_title(each.attribute, each.group) for each in own])
    return [Chart(f"{TITLES[metric]}: change in points", Axis(), rows, series, marks)] if shown else []


def _flips(part: ConditionResult, result: VersionResult) -> list[Block]:
    rows = [
        [title, *(f"{number:,}" for number in (sum(counts), *counts))]
        for title, counts in zip(("Newly flagged", "Newly cleared"), part.flips, strict=True)
    ]
    blocks: list[Block] = [
        Table(["", f"{capitalised(result.unit)}s", "Positive", "Negative", "No label"], rows)
    ]
    if sum(map(sum, part.flips)) > MOST_FLIPS_LISTED:
        blocks.append(
            Text(
                f"The list of cases has the first {MOST_FLIPS_LISTED:,}, the positive ones first.", quiet=True
            )
        )
    if result.has_images and part.listed:
        blocks.append(
            Gallery(
                "",
                [
                    View(each.picture, capitalised(_turn(each.newly_flagged)))
                    for each in part.listed[:_MOST_SHOWN]
                ],
            )
        )
    if part.same_share_threshold is not None and part.listed:
        blocks.append(
            Text(
                f"For information only: from a score of {part.same_share_threshold:.4g}, the new version would flag as "
                f"many of these {result.unit}s as the old one did. A new operating point needs a validation of its own."
            )
        )
    return blocks


def _turn(newly_flagged: bool) -> str:
    return "newly flagged" if newly_flagged else "newly cleared"


def _of_one_condition(part: ConditionResult, result: VersionResult) -> list[Section]:
    known = [each for each in part.differences if part.labelled or each.metric == "flagged"]
    basis = f"{result.pairing} {part.labelled:,} of them have a label"
    weighted = (
        ", and each stands for the cases with the same two answers."
        if 0 < part.labelled < part.compared
        else "."
    )
    charted = JUDGED[:2] if part.labelled else ["flagged"]
    charts = side_by_side([chart for name in charted for chart in _chart(part, name, result.margin)])
    by_group = [each for each in known if each.attribute and each.metric in (*JUDGED, "flagged")]
    return [
        Section(
            "New against old",
            [
                *charts,
                _table([e for e in known if not e.attribute], groups=False),
                Text(basis + weighted, quiet=True),
            ],
        ),
        Section("Cases whose answer flipped", _flips(part, result)),
        *(
            [Section("All values by subgroup", [_table(by_group, groups=True)], technical=True)]
            if by_group
            else []
        ),
    ]


def sections(result: VersionResult) -> list[Section]:
    parts = result.conditions
    notes = points_to_note(
        list(dict.fromkeys(note for part in parts.values() for note in (*part.gaps, *part.notes)))
    )
    method = Section("Method", [Text(_METHOD)], technical=True)
    if len(parts) == 1:
        return [*_of_one_condition(next(iter(parts.values())), result), *notes, method]
    rows, details = [], []
    for name, part in parts.items():
        title, verdict = capitalised(spoken(name)), _banner(part, result.margin)
        whole = {each.metric: each for each in part.differences if not each.attribute}
        rows.append(
            [title, *(_change(whole[m]) for m in JUDGED[:2]), with_level(verdict.level, verdict.headline)]
        )
        blocks = [block for section in _of_one_condition(part, result) for block in section.blocks]
        details.append(Section(f"All values for {title}", [verdict, *blocks], technical=True))
    overview = Table(["Condition", *(TITLES[name] for name in JUDGED[:2]), "Verdict"], rows)
    return [Section("Each condition", [overview, Text(result.pairing, quiet=True)]), *notes, *details, method]


_METHOD = (
    "Both versions answered the same cases, so only cases whose answer flipped move a difference. Intervals are by "
    "patient. The new version is non-inferior in a measure if its whole 95% interval lies above minus the margin. It "
    "is inferior if a stricter interval lies wholly below that, with a 5% chance of a false alarm shared among all "
    "comparisons. Green takes non-inferiority in sensitivity, specificity and AUC, overall and in every group. Where "
    "cases with some pair of answers have no label at all, the interval allows for any share of them being positive."
)


def rows(result: VersionResult) -> list[dict[str, object]]:
    """Any gap takes back a verdict of non-inferiority."""
    return [
        ({"condition": name} if name else {})
        | asdict(each)
        | {"verdict": str(Level.UNKNOWN if part.gaps and each.verdict is Level.NONE else each.verdict or "")}
        for name, part in result.conditions.items()
        for each in part.differences
    ]


def flipped_cases(result: VersionResult) -> pd.DataFrame:
    labels = {True: "positive", False: "negative", None: ""}
    table = pd.DataFrame(
        [
            (each.picture, name, _turn(each.newly_flagged), labels[each.positive])
            for name, part in result.conditions.items()
            for each in part.listed
        ],
        columns=["picture", "condition", "answer", "label"],
    )
    return table.drop(columns="condition") if "" in result.conditions else table
