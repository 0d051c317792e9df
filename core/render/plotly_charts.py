"""Charts for the screen."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from .charts import GREY, Axis, Chart, Heatmap, Mark, Series, bar_width


def _text(text: str) -> str:
    """Plotly renders links and markup in labels."""
    return html.escape(text, quote=False).replace("\n", "<br>")


def figure(chart: Chart | Heatmap, *, clickable: bool = False) -> go.Figure:
    """A click on a `clickable` heatmap selects the point at its cell's column and row."""
    drawn = _heatmap(chart, clickable=clickable) if isinstance(chart, Heatmap) else _chart(chart)
    # Room for a legend of two lines, so that the rows of two charts side by side stay level.
    top = 56 if isinstance(chart, Chart) and chart.banded_rows else 30
    return drawn.update_layout(
        height=chart.height,
        margin={"l": 0, "r": 16, "t": top, "b": 0},
        legend={"orientation": "h", "x": 0}
        | ({"y": 1, "yanchor": "bottom"} if isinstance(chart, Chart) else {"y": 0, "yanchor": "top"}),
        barmode="overlay",
        dragmode=False,
    )


def _chart(chart: Chart) -> go.Figure:
    traces = [
        *(_trace(series, chart) for series in chart.series),
        *(_mark(mark, chart) for mark in chart.marks),
    ]
    layout = {"xaxis": _axis(chart.x, downwards=False), "yaxis": _axis(chart.y, downwards=True)}
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below", "line": {"width": 0}}
    bands = [
        band | {"y0": row - 0.5, "y1": row + 0.5, "fillcolor": GREY, "opacity": 0.1}
        for row in chart.banded_rows
    ]
    return go.Figure(traces, layout | {"showlegend": len(traces) > 1, "shapes": bands})


def _trace(series: Series, chart: Chart) -> Any:
    shared: dict[str, Any] = {"name": _text(series.name), "x": list(series.x), "y": list(series.y)}
    shared["showlegend"] = bool(series.name) and series.kind != "label"
    if series.kind == "label":
        return go.Scatter(**shared, mode="text", text=shared["name"], hoverinfo="skip")
    if series.kind == "bars":
        return go.Bar(**shared, marker_color=series.colour, opacity=0.65, width=bar_width(series))
    if series.kind == "dots":
        marker = {"color": series.colour, "size": 6, "opacity": 0.6}
        return go.Scatter(**shared, mode="markers", marker=marker, hoverinfo="skip")
    if series.kind == "rings":
        ring = {"color": series.colour, "size": 14, "symbol": "circle-open", "line": {"width": 2}}
        return go.Scatter(**shared, mode="markers", marker=ring, hoverinfo="name")
    if len(series.low):
        along, centre = ("x", np.array(series.x)) if chart.y.names else ("y", np.array(series.y))
        shared[f"error_{along}"] = {
            "array": (np.array(series.high) - centre).tolist(),
            "arrayminus": (centre - np.array(series.low)).tolist(),
            "width": 0,
        }
    mode = "markers" if series.kind == "points" else "lines+markers" if len(series.x) < 40 else "lines"
    hover = "x+name" if chart.y.names else "all"
    return go.Scatter(**shared, mode=mode, marker={"color": series.colour, "size": 8}, hoverinfo=hover)


def _mark(mark: Mark, chart: Chart) -> go.Scatter:
    across = "y" if mark.axis == "x" else "x"
    ends = {mark.axis: [mark.value] * 2, across: list(chart.extent(across))}
    line = {"color": mark.colour, "dash": "dash", "width": 2}
    return go.Scatter(
        **ends, name=_text(mark.name), showlegend=bool(mark.name), mode="lines", line=line, hoverinfo="name"
    )


def _axis(axis: Axis, *, downwards: bool) -> dict[str, Any]:
    layout: dict[str, Any] = {
        "title": _text(axis.title),
        "showticklabels": axis.ticks,
        "showgrid": axis.ticks and not axis.names,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,
        "autotickangles": [0, -40, -90],
        "ticklabeloverflow": "allow",
        "type": "log" if axis.log else "linear",
        "tickformat": ".1~%" if axis.percent else "",
    }
    if axis.values:
        layout["tickvals"] = list(axis.values)
    if axis.limits:
        layout["range"] = list(np.log10(axis.limits) if axis.log else axis.limits)
    if axis.names:
        ends = [-0.6, len(axis.names) - 0.4]
        layout |= {
            "tickvals": list(range(len(axis.names))),
            "ticktext": [_text(name) for name in axis.names],
            "range": ends[::-1] if downwards else ends,
        }
    return layout


def _heatmap(chart: Heatmap, *, clickable: bool) -> go.Figure:
    cells = go.Heatmap(
        z=np.nan_to_num(chart.darkness),
        text=[[_text(label) for label in row] for row in chart.labels],
        texttemplate="%{text}",
        textfont={"color": "black"},
        colorscale=list(chart.scale),
        zmin=0,
        zmax=1,
        showscale=False,
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    x, y = Axis(chart.x_title, names=chart.columns), Axis(chart.y_title, names=chart.rows)
    square = {"symbol": "square", "size": 14, "line": {"color": GREY, "width": 1}}
    traces = [
        go.Scatter(x=[None], y=[None], mode="markers", name=_text(name), marker=square | {"color": colour})
        for name, colour in chart.legend.items()
    ]
    layout = {"xaxis": _axis(x, downwards=False) | {"side": "top"}, "yaxis": _axis(y, downwards=True)}
    layout["legend"] = {"itemclick": False, "itemdoubleclick": False}
    if not clickable:
        return go.Figure([cells, *traces], layout)
    # Plotly selects no cell of a heatmap, so an unseen point lies in each, and the nearest takes the click.
    rows, columns = np.indices(chart.darkness.shape).reshape(2, -1).tolist()
    points = go.Scatter(x=columns, y=rows, mode="markers", opacity=0, showlegend=False, hoverinfo="none")
    return go.Figure([cells, *traces, points], layout | {"hovermode": "closest", "hoverdistance": -1})
