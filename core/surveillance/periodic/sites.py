from collections.abc import Iterator

from ...checks.subgroups.result import METRIC_TITLES
from ...render.blocks import Block, Lead, Table, side_by_side
from ...render.phrases import metric_text
from ...stats.intervals import Interval
from ...wording import spoken
from .. import charts
from ..charts import ALL_SITES
from ..look import CASES, FLAGGED, NO_RESULT, Measure
from .period import Period, VersionFigures

TITLE = "Sites and months"
_TITLES = METRIC_TITLES | {CASES: "Cases", FLAGGED: "Share flagged", NO_RESULT: "Share with no result"}
_MONTHS_A_TABLE, _MOST_CHARTED = 12, 3


def blocks(period: Period) -> list[Block]:
    shown = period.batches[-24:]
    conditions = charts.conditions_charted(period.status) or [""]
    drawn = [
        chart
        for name in conditions[:_MOST_CHARTED]
        for chart in charts.control_charts(period.status, shown, "", name)
    ]
    return [
        charts.grid(period.status, shown),
        *side_by_side(list({chart.title: chart for chart in drawn}.values())),
        *(block for each in period.versions for block in _by_month(period, each)),
        *_beside_the_previous(period),
    ]


def _title(measure: Measure) -> str:
    return _TITLES[measure.name] + (f", {spoken(measure.condition)}" if measure.condition else "")


def _by_month(period: Period, figures: VersionFigures) -> Iterator[Block]:
    cells: dict[str, dict[str, dict[str, str]]] = {}
    for month, measures in figures.by_month.items():
        for each in measures:
            if each.name in (CASES, FLAGGED):
                text = f"{each.cases:,}" if each.name == CASES else f"{each.value:.0%}"
                cells.setdefault(_title(each), {}).setdefault(each.site, {})[month] = text
    months = list(figures.by_month)
    for title, by_site in cells.items():
        yield Lead(f"{title}, by the cases' own dates{period.of_version(figures.plan)}")
        for start in range(0, len(months), _MONTHS_A_TABLE):
            own, blank = months[start : start + _MONTHS_A_TABLE], "0" if title == _TITLES[CASES] else "–"
            rows = [
                [site or ALL_SITES, *(by_site[site].get(month, blank) for month in own)]
                for site in sorted(by_site)
            ]
            yield Table([title, *own], rows, widths=(1.7, *[1] * len(own)))


def _beside_the_previous(period: Period) -> list[Block]:
    if not any(each.whole for each in period.before):
        return []
    columns = [("Previous period", each) for each in period.before] + [
        ("This period", each) for each in period.versions
    ]
    several = len(columns) > 2
    header = [name + (f", version {each.plan.version}" if several else "") for name, each in columns]
    values = [{_title(m): _value(m) for m in each.whole if not m.site} for _, each in columns]
    rows = [
        [title, *(each.get(title, "Not measured") for each in values)]
        for title in dict.fromkeys(t for each in values for t in each)
    ]
    return [
        Lead("Beside the previous period, {} to {}".format(*period.previous)),
        Table(["With 95% intervals", *header], rows),
    ]


def _value(measure: Measure) -> str:
    if measure.name == CASES:
        return f"{measure.cases:,}"
    return metric_text(measure.name, Interval(measure.value, measure.low, measure.high, 0))
