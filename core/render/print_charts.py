"""Charts for the PDF, as SVG."""

import io
import threading
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, NullFormatter, StrMethodFormatter

from .charts import GREY, Axis, Chart, Heatmap, Series, bar_width
from .fonts import FAMILIES, FOLDER, printable
from .phrases import share_text

_STYLE: Any = {
    "font.family": FAMILIES,
    "font.size": 8,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "shiftwatch",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.axisbelow": True,
    "axes.unicode_minus": False,
    "grid.color": "#E8E8E8",
}
_style_in_use = threading.Lock()  # matplotlib's settings belong to the whole process.


@cache
def _register_fonts() -> None:
    for file in FOLDER.glob("*.ttf"):
        fontManager.addfont(file)


def svg(chart: Chart | Heatmap, width_inches: float) -> str:
    with _style_in_use, matplotlib.rc_context(_STYLE):
        _register_fonts()
        figure = Figure((width_inches, min(chart.height / 125, 8.6)), layout="constrained")
        if isinstance(chart, Heatmap):
            _draw_heatmap(figure.subplots(), chart)
        else:
            _draw_chart(figure.subplots(), chart)
        written = io.StringIO()
        figure.savefig(written, format="svg", metadata={"Date": None})
    return written.getvalue()


def _draw_chart(axes: Axes, chart: Chart) -> None:
    handles = [_draw_series(axes, series, across=bool(chart.y.names)) for series in chart.series]
    for mark in chart.marks:
        line = axes.axvline if mark.axis == "x" else axes.axhline
        handles.append(line(mark.value, color=mark.colour, linestyle="--", linewidth=1.2))
    _set_axis(axes, "x", chart.x)
    _set_axis(axes, "y", chart.y)
    for row in chart.banded_rows:
        axes.axhspan(row - 0.5, row + 0.5, color=GREY, alpha=0.1, linewidth=0, zorder=0)
    titles = [*("" if s.kind == "label" else s.name for s in chart.series), *(m.name for m in chart.marks)]
    named = [(handle, printable(title)) for handle, title in zip(handles, titles, strict=True) if title]
    if len(named) > 1:
        shown, names = zip(*named, strict=True)
        columns = max(int(axes.figure.bbox.width // (45 + 6 * max(map(len, names)))), 1)
        axes.figure.legend(
            shown, names, loc="outside upper left", ncols=columns, frameon=False, borderaxespad=0
        )


def _draw_series(axes: Axes, series: Series, *, across: bool) -> Any:
    if series.kind == "label":
        return axes.text(series.x[0], series.y[0], printable(series.name), ha="center")
    if series.kind == "bars":
        return axes.bar(series.x, series.y, bar_width(series), color=series.colour, alpha=0.65)
    if series.kind == "dots":
        return axes.scatter(series.x, series.y, 7, color=series.colour, alpha=0.6, linewidths=0)
    if series.kind == "rings":
        return axes.scatter(series.x, series.y, 55, facecolors="none", edgecolors=series.colour, zorder=3)
    interval: dict[str, Any] = {}
    if len(series.low):
        centre = np.array(series.x if across else series.y)
        interval["xerr" if across else "yerr"] = np.abs([centre - series.low, series.high - centre])
    style = "o" if series.kind == "points" else "o-" if len(series.x) < 40 else "-"
    return axes.errorbar(series.x, series.y, fmt=style, color=series.colour, ms=3.5, lw=1.2, **interval)


def _set_axis(axes: Axes, which: str, described: Axis) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_label_text(printable(described.title))
    axis.grid(described.ticks and not described.names)
    limits = described.limits
    if described.log:
        axes.set(**{f"{which}scale": "log"})
        axis.set_ticks(described.values)
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    if described.percent:
        axis.set_major_formatter(FuncFormatter(lambda share, _: share_text(share)))
    if described.names:
        names = [printable(name) for name in described.names]
        crowded = which == "x" and max(map(len, names)) * len(names) > axes.figure.bbox.width / 8
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        axis.set_ticks(range(len(names)), names, **slant)
        limits = (-0.6, len(names) - 0.4) if which == "x" else (len(names) - 0.4, -0.6)
    if not described.ticks:
        axis.set_ticks([])
    if limits:
        axes.set(**{f"{which}lim": limits})


def _draw_heatmap(axes: Axes, chart: Heatmap) -> None:
    edges = (np.arange(size + 1) - 0.5 for size in chart.darkness.shape[::-1])
    scale = LinearSegmentedColormap.from_list("heat", chart.scale)
    axes.pcolormesh(*edges, chart.darkness, cmap=scale, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for (row, column), label in np.ndenumerate(chart.labels):
        axes.text(column, row, printable(label), ha="center", va="center", size=6.5)
    _set_axis(axes, "x", Axis(chart.x_title, names=chart.columns))
    _set_axis(axes, "y", Axis(chart.y_title, names=chart.rows))
    axes.spines[:].set_visible(False)
    if key := [Patch(facecolor=own, edgecolor=GREY, label=name) for name, own in chart.legend.items()]:
        columns = len(key) if axes.figure.bbox.width > 500 else 2
        axes.figure.legend(handles=key, loc="outside lower center", ncols=columns, frameon=False)
