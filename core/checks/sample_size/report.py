"""What the planner says."""

import math
from collections.abc import Callable
from dataclasses import asdict
from itertools import cycle

from ...render.blocks import Banner, Section, Table, Text, points_to_note, side_by_side
from ...render.charts import SERIES, Axis, Chart, Mark, Series
from ...render.phrases import share_text
from ...verdicts import Level
from ...wording import capitalised
from .result import TARGET, Curve, PowerResult, Rate


def banner(result: PowerResult) -> Banner:
    """Of every shift that was asked about, each by the test that needs the fewest patients."""
    best = [
        min((curve for curve in result.curves if curve.shift == shift), key=_patients_needed)
        for shift in dict.fromkeys(curve.shift for curve in result.curves)
    ]
    reached = sorted((curve for curve in best if curve.needed), key=_patients_needed)
    text = " ".join(map(_outcome, best))
    if beyond := len(best) - len(reached):
        which = f"{beyond} of {len(best)} shifts" if len(best) > 1 else "This shift"
        return Banner(
            Level.UNKNOWN,
            f"{which} {'takes' if beyond == 1 else 'take'} larger batches than could be simulated",
            f"{text} Simulating more takes a larger reference; or try a stronger shift.",
        )
    fewest, most = reached[0], reached[-1]
    headline = (
        f"A batch needs {_size(most)} patients"
        if fewest.needed == most.needed
        else f"A batch needs {fewest.needed} to {most.needed} patients, depending on the shift"
    )
    return Banner(None, headline, f"{text} The false-alarm rate is {share_text(result.alpha)}.")


def _patients_needed(curve: Curve) -> tuple[float, float]:
    """Tests that never get there come last, by their best rate."""
    return curve.needed or math.inf, -max((rate.rate for rate in curve.by_test_size), default=0)


def _size(curve: Curve) -> str:
    return f"{'at most' if curve.by_test_size[0].rate >= TARGET else 'about'} {curve.needed}"


def _outcome(curve: Curve) -> str:
    if curve.needed:
        found = f"{_size(curve)} patients detect it four times in five"
    elif curve.by_test_size:
        last = curve.by_test_size[-1]
        size = last.patients + last.training_patients
        found = f"the largest batch tried, {size} patients, detects it {last.rate:.0%} of the time"
    else:
        found = "the reference has too few patients to simulate it"
    return f"{capitalised(curve.shift)}: {found} ({curve.test} test)."


def sections(result: PowerResult) -> list[Section]:
    by_test = _lines(result, lambda curve: [(rate.patients, rate) for rate in curve.by_test_size])
    by_training = _lines(result, lambda curve: [(r.training_patients, r) for r in curve.by_training_size])
    charts = [
        _chart("Detection by batch size", "Deployment patients tested", by_test),
        _chart("Detection by training size", "Deployment patients to train on", by_training),
    ]
    header = ["Test", "Shift", "Patients needed", *(["Of them, to train on"] if by_training else [])]
    needed = [_needed(curve)[: len(header)] for curve in result.curves]
    alarms = [
        [test, _rate_text(rate), f"{rate.patients + rate.training_patients:,}"]
        for test, rate in result.false_alarms.items()
    ]
    method = (
        f"Each point is {result.repeats} simulated tests (seed {result.seed}). Every one draws a reference of "
        f"{result.reference_patients:,} patients and a batch from the remaining ones, without replacement. Your whole "
        "reference is larger, so a real test does somewhat better. The intervals cover the chance in the simulation, "
        "not that in the choice of your reference's patients, which can move a rate by 20 points. In a subgroup's "
        "share of the reference, a patient with images inside and outside it counts for the part that is inside."
    )
    tables = [
        Table(header, needed),
        Table(["Test", "False alarms with no shift", "Patients a batch"], alarms),
    ]
    return [
        Section("Detection rates", [*side_by_side([chart for chart in charts if chart.series]), *tables]),
        *points_to_note(result.notes),
        Section("Method", [Text(method)], technical=True),
    ]


def _needed(curve: Curve) -> list[str]:
    patients = f"{curve.needed:,}" if curve.needed else "More than could be tried"
    training = str(curve.by_test_size[0].training_patients or "None") if curve.by_test_size else ""
    return [curve.test, capitalised(curve.shift), patients, training]


def _rate_text(rate: Rate) -> str:
    return f"{rate.rate:.0%} ({rate.low:.0%} to {rate.high:.0%})"


def _lines(result: PowerResult, rates_by_size: Callable[[Curve], list[tuple[int, Rate]]]) -> list[Series]:
    series, several = [], len({curve.shift for curve in result.curves}) > 1
    for curve, colour in zip(result.curves, cycle(SERIES)):
        if points := [(size, rate.rate, rate.low, rate.high) for size, rate in rates_by_size(curve)]:
            x, y, low, high = zip(*points, strict=True)
            name = f"{curve.test}, {curve.shift}" if several else curve.test
            series.append(Series(name, "line", x, y, colour, low=low, high=high))
    return series


def _chart(title: str, axis: str, series: list[Series]) -> Chart:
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
