"""What the planner says."""

from dataclasses import asdict
from itertools import cycle

from ..shift.study_results import TARGET, Curve, PowerResult, Rate
from ..verdicts import Level
from ..wording import capitalised
from .blocks import Banner, Bullets, Section, Table, Text, side_by_side
from .charts import SERIES, Axis, Chart, Mark, Series
from .common import share_text


def banner(result: PowerResult) -> Banner:
    if not (reached := [curve for curve in result.curves if curve.needed]):
        tried = [rate for curve in result.curves for rate in curve.by_test_size]
        best = max(tried, key=lambda rate: (rate.patients, rate.rate), default=None)
        text = (
            f"The largest batch tried, {best.patients + best.training_patients} patients, detects this "
            f"shift {best.rate:.0%} of the time. "
            if best
            else ""
        )
        return Banner(
            Level.UNKNOWN,
            "This shift takes larger batches than could be simulated",
            f"{text}Simulating more takes a larger reference; or try a stronger shift.",
        )
    curve = min(reached, key=lambda each: each.needed or 0)
    at_once = curve.by_test_size[0].rate >= TARGET
    headline = f"A batch needs {'at most' if at_once else 'about'} {curve.needed} patients"
    return Banner(
        None,
        headline,
        f"That detects the shift four times in five. The shift: {curve.shift}. The test: {curve.test}, at "
        f"{share_text(result.alpha)} false alarms.",
    )


def sections(result: PowerResult) -> list[Section]:
    charts = [
        _chart(result, "by_test_size", "patients", "Detection by batch size", "Deployment patients tested")
    ]
    if trains := any(curve.by_training_size for curve in result.curves):
        charts.append(
            _chart(
                result,
                "by_training_size",
                "training_patients",
                "Detection by training size",
                "Deployment patients to train on",
            )
        )
    needed = [
        [
            curve.test,
            capitalised(curve.shift),
            f"{curve.needed:,}" if curve.needed else "More than could be tried",
            *[_training(curve)] * trains,
        ]
        for curve in result.curves
    ]
    alarms = [
        [test, _rate_text(rate), f"{rate.patients + rate.training_patients:,}"]
        for test, rate in result.false_alarms.items()
    ]
    method = (
        f"Each point is {result.repeats} simulated tests (seed {result.seed}). Every one draws a reference of "
        f"{result.reference_patients:,} patients and a batch from the remaining ones, without replacement. Your whole "
        "reference is larger, so a real test does somewhat better. The intervals cover the chance in the simulation, "
        "not that in the choice of your reference's patients, which can move a rate by 20 points."
    )
    tables = [
        Table(["Test", "Shift", "Patients needed", *["Of them, to train on"] * trains], needed),
        Table(["Test", "False alarms with no shift", "Patients a batch"], alarms),
    ]
    return [
        Section("Detection rates", [*side_by_side([chart for chart in charts if chart.series]), *tables]),
        *([Section("Points to note", [Bullets(result.notes)])] if result.notes else []),
        Section("Method", [Text(method)], technical=True),
    ]


def _training(curve: Curve) -> str:
    return str(curve.by_test_size[0].training_patients or "None") if curve.by_test_size else ""


def _rate_text(rate: Rate) -> str:
    return f"{rate.rate:.0%} ({rate.low:.0%} to {rate.high:.0%})"


def _chart(result: PowerResult, part: str, size: str, title: str, axis: str) -> Chart:
    series, several = [], len({curve.shift for curve in result.curves}) > 1
    for curve, colour in zip(result.curves, cycle(SERIES)):
        if rates := getattr(curve, part):
            x, y, low, high = zip(
                *((getattr(rate, size), rate.rate, rate.low, rate.high) for rate in rates), strict=True
            )
            series.append(
                Series(
                    f"{curve.test}, {curve.shift}" if several else curve.test, "line", x, y, colour, low, high
                )
            )
    sizes = sorted({value for each in series for value in each.x})
    axes = Axis(axis, log=True, values=sizes), Axis("Shifts detected", percent=True, limits=(0, 1.03))
    return Chart(title, *axes, series, [Mark("Four in five", "y", TARGET)])


def rows(result: PowerResult) -> list[dict[str, object]]:
    rates = [
        (curve.test, curve.shift, rate)
        for curve in result.curves
        for rate in dict.fromkeys([*curve.by_test_size, *curve.by_training_size])
    ]
    rates += [(test, "none", rate) for test, rate in result.false_alarms.items()]
    return [{"test": test, "shift": shift, **asdict(rate)} for test, shift, rate in rates]
