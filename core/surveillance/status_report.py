"""Where a plan stands: for the status board and the periodic report alike."""

from collections.abc import Sequence

from ..cases.privacy import WITHHELD
from ..checks.shift.catalogue import METHODS
from ..checks.subgroups.result import METRIC_TITLES
from ..checks.triage.result import Policy
from ..home import is_pseudonym
from ..render.blocks import Banner, Block, Table
from ..render.charts import AMBER, DEPLOYMENT, RED, SERIES, Axis, Chart, Mark, Series
from ..render.phrases import moment, share_text
from ..store.run import Run
from ..verdicts import Level
from ..wording import capitalised, count, listing, spoken
from .finding import FINDING_FIELDS, Finding
from .look import LookResult
from .look_report import HEADLINE_METRICS
from .plan import Plan
from .status import PlanStatus


def banner(status: PlanStatus) -> Banner:
    looks, raised = [look for _, look in status.current_looks], {f.run for f in status.open_findings}
    alarms = [look for run, look in status.looks if run.id in raised]
    sentences = [sentence for look in alarms for sentence in alarm_sentences(look)]
    if looks and looks[-1].alarm and not alarms:
        sentences.append("The latest batch raised an alarm. The evidence starts afresh with the next one.")
    if looks:
        sentences.append(f"So far {count(len(looks), 'batch')}; the latest is '{looks[-1].batch}'.")
    if status.days_overdue:
        sentences.append(f"The next batch is {count(status.days_overdue, 'day')} overdue.")
    return Banner(*status.state, " ".join(sentences))


def onset(look: LookResult) -> str:
    start = look.leading.likely_start
    since = f", for a shift that most likely started with '{start}'" if start not in ("", look.batch) else ""
    return f"The batch '{look.batch}' raised an alarm{since}."


def alarm_sentences(look: LookResult) -> list[str]:
    """When, what and where."""
    if not (shift := look.leading.shift):
        return [onset(look), look.leading.message]
    return [
        onset(look),
        *(text for cause in shift.explanation.causes[:1] for text in (cause.sentence, cause.where) if text),
    ]


def _batches(looks: Sequence[LookResult]) -> Axis:
    return Axis(names=[look.batch if len(look.batch) <= 16 else f"{look.batch[:15]}…" for look in looks])


def timeline(looks: Sequence[LookResult]) -> Chart:
    """The evidence is the alarm line's p-value over the batch's, so that the line stays at 1 across versions."""
    evidence = [look.images.alarm_line / look.images.pvalue for look in looks]
    series = [Series("Evidence", "line", range(len(looks)), evidence, DEPLOYMENT)]
    marks = [Mark("Alarm line", "y", 1, RED)]
    if alarms := [index for index, look in enumerate(looks) if look.images.level is Level.ALARM]:
        series.append(Series("Alarm", "rings", alarms, [evidence[index] for index in alarms], RED))
        names = [look.batch for look in looks]
        if (start := looks[alarms[0]].images.likely_start) in names and len(looks) > 1:
            marks.append(Mark("Likely start", "x", names.index(start) - 0.3))
    y = Axis(
        "Times the alarm line",
        log=True,
        limits=(min(look.images.alarm_line for look in looks) * 0.7, 9),
        values=(0.01, 0.1, 1),
    )
    caption = "A dot a batch. Evidence adds up while a shift lasts, and an alarm comes when it reaches the red line."
    return Chart("Evidence of a shift", _batches(looks), y, series, marks, caption)


def triage_rates(looks: Sequence[LookResult]) -> list[Block]:
    shown = [(index, look.triage) for index, look in enumerate(looks) if look.triage]
    series = [
        Series(
            route.capitalize(),
            "line",
            [i for i, _ in shown],
            [n[route] / sum(n.values()) for _, n in shown],
            colour,
        )
        for route, colour in (("review", AMBER), ("discard", RED))
    ]
    marks = [Mark("Expected", "y", Policy().review_share)]
    return (
        [
            Chart(
                "Images that triage flags",
                _batches(looks),
                Axis("Share of the batch", percent=True),
                series,
                marks,
            )
        ]
        if shown
        else []
    )


def performance(runs: Sequence[tuple[Run, LookResult]], claimed: dict[str, float]) -> list[Block]:
    """The first measure that any batch allows; a claimed one if there is."""
    looks = [look for _, look in runs]
    for metric in sorted(HEADLINE_METRICS, key=lambda name: (name not in claimed, name != "accuracy")):
        points = [
            (index, e.estimate, e.low, e.high)
            for index, look in enumerate(looks)
            for e in (
                look.performance.sets[0].estimates if look.performance and look.performance.sets else []
            )
            if e.metric == metric and e.estimate is not None
        ]
        if points:
            x, y, low, high = zip(*points, strict=True)
            marks = [Mark("Claimed", "y", claimed[metric], SERIES[4])] if metric in claimed else []
            series = [Series("Batch, with its 95% interval", "points", x, y, DEPLOYMENT, low, high)]
            whose = " of the stand-in" if any(run.sets[0].stand_in for run, _ in runs) else ""
            return [
                Chart(
                    f"{METRIC_TITLES[metric]}{whose}, where labels exist",
                    _batches(looks),
                    Axis(percent=True, limits=(0, 1.03)),
                    series,
                    marks,
                )
            ]
    return []


def _labels(names: Sequence[str]) -> str:
    return listing(dict.fromkeys(WITHHELD if is_pseudonym(name) else spoken(name) for name in names), most=20)


def terms_table(plan: Plan) -> Table:
    terms, device = plan.terms, plan.terms.device
    claims = listing(
        f"{METRIC_TITLES[metric].lower()} {share_text(value)}"
        + (f" for {spoken(condition)}" if condition else "")
        for (condition, _, metric), value in (
            (name.rpartition(":"), value) for name, value in terms.claimed.items()
        )
    )
    positive = (
        f"Grade {terms.task.positive_from:g} and above"
        if terms.task.positive_from is not None
        else _labels(terms.task.positive)
    )
    rows = [
        ["Manufacturer", device.manufacturer],
        ["Device", device.name],
        ["Model version", device.model_version],
        ["Identifier", device.identifier],
        ["Intended purpose", device.purpose],
        ["Plan", f"{plan.name}, version {plan.version}, saved by {plan.author} on {moment(plan.created)}"],
        *([["Reason for this version", plan.reason]] if plan.reason else []),
        ["Reference", plan.reference_name],
        ["Test", ", with the ".join([METHODS[terms.method].title, *terms.steps])],
        [
            "False-alarm budget",
            f"A {share_text(terms.alpha)} chance of any in {count(terms.horizon, 'batch')}",
        ],
        ["A batch is due", f"Every {count(terms.days_between_batches, 'day')}"],
        ["Claimed performance", capitalised(claims or "none")],
        *([["Counts as positive", positive]] if positive else []),
        *([["Counts as negative", _labels(terms.task.negative)]] if terms.task.negative else []),
        *([["Counts as unknown", _labels(terms.task.unknown)]] if terms.task.unknown else []),
        *([["Operating point", f"{terms.task.threshold:g}"]] if terms.task.threshold is not None else []),
        *(
            [f"Operating point for {spoken(name)}", f"{value:g}"]
            for name, value in terms.task.thresholds.items()
        ),
        *([["Conditions", _labels(terms.task.conditions)]] if terms.task.conditions else []),
        *(
            [["Columns that count in the test", _labels(terms.attributes) or "None"]]
            if terms.attributes is not None
            else []
        ),
        ["Subgroups watched", capitalised(listing(map(spoken, terms.subgroups), most=20) or "none")],
    ]
    return Table([], rows)


def finding_table(finding: Finding) -> Table:
    state = f"Closed by {finding.closed_by} on {moment(finding.closed)}" if finding.closed else "Open"
    fields = [
        [title, str(getattr(finding, name) or "Not yet recorded")] for name, title in FINDING_FIELDS.items()
    ]
    return Table([], [["Opened", moment(finding.opened)], ["State", state], *fields])
