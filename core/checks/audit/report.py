"""What an audit says."""

from dataclasses import asdict

import pandas as pd

from ...cases.views import View
from ...render.blocks import Banner, Block, Bullets, Gallery, Section, Table, Text, side_by_side
from ...render.charts import DEPLOYMENT, SERIES, Axis, Chart, Mark, Series
from ...render.phrases import moment, share_text
from ...verdicts import Level
from ...wording import capitalised, count, listing, spoken
from .result import ALL_CASES, MEASURED, ROUND_ALPHAS, TITLES, AuditResult, Value, Verdict

_MOST_SHOWN = 12
_OF_A_CLAIM = {Level.ALARM: "Not met", Level.UNKNOWN: "Not settled", Level.NONE: "Met"}
_OF_THE_REFERENCE = {Level.ALARM: "Worse", Level.UNKNOWN: "Not settled", Level.NONE: "Not 10 points worse"}


def value_text(metric: str, value: Value) -> str:
    if value.estimate is None:
        return "not estimable"
    near_an_end = min(value.estimate, 1 - value.estimate) < 0.1 and (value.high or 0) - (value.low or 0) < 0.1
    form = ".2f" if metric == "auc" else ".1%" if near_an_end else ".0%"
    return f"{value.estimate:{form}} ({value.low:{form}} to {value.high:{form}})"


def _required(verdict: Verdict) -> str:
    if verdict.required is None:
        return "the reference's, which is not estimable"
    if verdict.against == "claim":
        return f"a claim of {f'{verdict.required:g}' if verdict.metric == 'auc' else share_text(verdict.required)}"
    return f"the reference's {verdict.required:.0%}"


def _sentence(verdict: Verdict) -> str:
    where = "" if verdict.group == ALL_CASES else f"{verdict.group}: "
    if verdict.value.estimate is None:
        return f"{where}{TITLES[verdict.metric]} rests on too few graded patients for a verdict."
    value = value_text(verdict.metric, verdict.value)
    return f"{where}{TITLES[verdict.metric]} is {value}, against {_required(verdict)}."


def banner(result: AuditResult) -> Banner:
    whole = result.groups[0]
    of = f"{capitalised(spoken(result.condition))}: " if result.condition else ""
    basis = f"From {whole.graded:,} graded of {count(whole.cases, result.unit)}."
    at = {level: [each for each in result.verdicts if each.level is level] for level in Level}

    def said(level: Level, headline: str, sentences: list[str]) -> Banner:
        return Banner(level, of + headline.lower() if of else headline, " ".join([*sentences, basis]))

    if short := at[Level.ALARM]:
        headline = (
            "The audit shows a missed claim"
            if short[0].against == "claim"
            else "The audit shows worse performance"
        )
        return said(Level.ALARM, headline, [*map(_sentence, short), *result.gaps])
    if result.gaps:
        return said(Level.UNKNOWN, "The audit leaves a doubt", result.gaps)
    if not result.verdicts:
        measured = listing(f"{name} is {value_text(name, whole.values[name])}" for name in MEASURED[:2])
        sentences = [
            f"{capitalised(measured)}.",
            "There is no claim and no labelled reference to judge that by.",
        ]
        return said(Level.UNKNOWN, "Measured, but compared with nothing", sentences)
    if unsettled := at[Level.UNKNOWN]:
        may_go_on = (
            len(result.rounds) < len(ROUND_ALPHAS) and sum(size for _, size in result.rounds) < whole.cases
        )
        more = "A further round may settle it." if may_go_on else "An audit of more cases may settle it."
        return said(Level.UNKNOWN, "The audit does not settle it", [*map(_sentence, unsettled), more])
    claims = result.verdicts[0].against == "claim"
    headline = "The audit supports each claim" if claims else "The audit rules out a fall of 10 points"
    return said(Level.NONE, headline, list(map(_sentence, result.verdicts)))


def verdict_table(result: AuditResult) -> list[Block]:
    rows = [
        [
            each.group,
            TITLES[each.metric],
            value_text(each.metric, each.value),
            capitalised(_required(each)),
            (_OF_A_CLAIM if each.against == "claim" else _OF_THE_REFERENCE)[each.level],
        ]
        for each in result.verdicts
    ]
    return (
        [Table(["Cases", "Measure", "On such cases (95% interval)", "Against", "Verdict"], rows)]
        if rows
        else []
    )


def value_table(result: AuditResult) -> Table:
    rows = [
        [f"{capitalised(result.unit)}s", *(f"{each.cases:,}" for each in result.groups)],
        ["Graded", *(f"{each.graded:,}" for each in result.groups)],
        *(
            [TITLES[name], *(value_text(name, each.values[name]) for each in result.groups)]
            for name in MEASURED
        ),
    ]
    return Table(["", *(each.group for each in result.groups)], rows)


def _chart(result: AuditResult, metric: str) -> Chart:
    shown = {row: each.values[metric] for row, each in enumerate(result.groups)}
    shown = {row: value for row, value in shown.items() if value.estimate is not None}
    x, low, high = (
        [getattr(value, name) for value in shown.values()] for name in ("estimate", "low", "high")
    )
    marks = [
        Mark("Claimed" if each.against == "claim" else "Reference", "x", each.required, SERIES[4])
        for each in result.verdicts
        if (each.metric, each.group) == (metric, ALL_CASES) and each.required is not None
    ]
    rows = Axis(names=[each.group for each in result.groups])
    return Chart(
        TITLES[metric],
        Axis(percent=True),
        rows,
        [Series("Audit", "points", x, list(shown), DEPLOYMENT, low, high)],
        marks,
    )


def _missed(result: AuditResult) -> list[Block]:
    missed = [each for each in result.wrong if each.missed]
    text = (
        f"Among those graded, the device missed {count(len(missed), result.unit)}, and flagged "
        f"{len(result.wrong) - len(missed):,} that the graders found negative. The draw favours doubtful cases, so "
        "these counts are no rates."
    )
    views = [View(each.picture, each.grade) for each in missed[:_MOST_SHOWN] if result.has_images]
    return [Text(text), *([Gallery("", views)] if views else [])]


def _grading(result: AuditResult) -> list[Block]:
    drawn = sum(size for _, size in result.rounds)
    rows = [
        ["Question", result.question],
        *(
            [f"Round {n}", f"{size:,} drawn on {moment(when)}"]
            for n, (when, size) in enumerate(result.rounds, 1)
        ),
        [
            "Drawn from",
            count(result.groups[0].cases, result.unit) + ", which may be a part of the sets below",
        ],
        ["Seed", str(result.seed)],
        ["Graded", f"{result.groups[0].graded:,} of {drawn:,}"],
        *([f"No grade: {reason}", f"{number:,}"] for reason, number in result.ungraded.items()),
        *(
            [["Not drawn from: no result of the device", f"{result.without_result:,}"]]
            if result.without_result
            else []
        ),
        ["Graders", listing(result.graders)],
    ]
    if agreement := result.agreement:
        kappa = "" if agreement.kappa is None else f"; kappa {agreement.kappa:z.2f}"
        rows += [
            [
                "Agreement",
                f"{value_text('', agreement.share)} of the {agreement.cases:,} that both graded{kappa}",
            ],
            ["Settled by the tie-break", f"{agreement.tie_broken:,}"],
        ]
    ranges = [
        f"{TITLES[name]} would be {worst:.0%} if the device was wrong about them all, and {best:.0%} if it was right."
        for name, (worst, best) in result.extremes.items()
    ]
    ungraded: list[Block] = [
        Text("The figures take cases without a grade to be like the graded ones."),
        Bullets(ranges),
    ]
    return [Table([], rows), *(ungraded if ranges else [])]


def sections(result: AuditResult) -> list[Section]:
    charts = [
        _chart(result, name) for name in MEASURED[:2] if result.groups[0].values[name].estimate is not None
    ]
    wider = (
        "A claim is about the device, not about one set. So these intervals also allow for which patients happened to "
        "come, and are wider than those above. A verdict takes a stricter interval still, as Method explains."
    )
    verdicts = verdict_table(result)
    return [
        Section(
            f"Performance in these {result.unit}s",
            [*side_by_side(charts), value_table(result), Text(result.reading, quiet=True)],
        ),
        *([Section("Verdicts", [*verdicts, Text(wider, quiet=True)])] if verdicts else []),
        Section("What the device missed", _missed(result)),
        Section("The draw and the grading", _grading(result)),
        Section("Method", [Text(_METHOD)], technical=True),
    ]


_METHOD = (
    "Each case had a known chance of being drawn, which was highest for cleared cases near the operating point. The "
    "draw was sealed in the audit trail before any grade existed. Graders got the cases in random order, without the "
    "device's answer. Each grade is weighted by the inverse of its chance, and intervals are by patient. A wrong "
    "verdict has a chance of 2.5% in the first round, 1.5% in the second and 1% in the third; for an alarm, that is "
    "shared among the comparisons. Agreement is about the drawn cases, which are harder than most."
)


def rows(result: AuditResult) -> list[dict[str, object]]:
    own = [
        {"group": each.group, "metric": name, "about": "these cases", **asdict(value)}
        for each in result.groups
        for name, value in each.values.items()
    ]
    judged = [
        {"group": each.group, "metric": each.metric, "about": "such cases", **asdict(each.value)}
        | {"against": each.against, "required": each.required, "verdict": each.level}
        for each in result.verdicts
    ]
    return [*own, *judged]


def wrong_cases(result: AuditResult) -> pd.DataFrame:
    wrong = sorted(result.wrong, key=lambda each: not each.missed)
    return pd.DataFrame(
        [(each.picture, "missed" if each.missed else "flagged, but negative", each.grade) for each in wrong],
        columns=["picture", "device", "grade"],
    )
