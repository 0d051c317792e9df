"""Charts as data. `plotly_charts` draws them for the screen and `print_charts` for the PDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..verdicts import Level

# Blue and purple for the two sets, so that red, amber and green are left to mean status.
REFERENCE, DEPLOYMENT = "#3FA0E0", "#A64CA6"
ROLE_COLOURS = {"reference": REFERENCE, "deployment": DEPLOYMENT}
GREY, RED, AMBER = "#8A8F98", "#D7433A", "#E0A000"
HEAT = ("#F1F6FC", "#3F8FD2")
"""From low to high. Black text is legible on all of it."""
_LEVEL_TINTS = {
    None: "#FAFAFA",
    Level.NONE: "#CDEBD8",
    Level.UNKNOWN: "#DDDFE3",
    Level.CHANGE: "#FBD98A",
    Level.ALARM: "#F2988F",
}
SERIES = ("#3B6FD4", "#18A5B8", "#B06AD9", "#8A8F98", "#9C6B4E", "#E377B5")


@dataclass(frozen=True)
class Series:
    name: str
    kind: Literal["points", "rings", "dots", "line", "bars", "label"]
    """Points are few and may carry intervals; rings single some of them out; dots are a cloud; a label is its name."""
    x: Sequence[float]
    y: Sequence[float]
    colour: str = GREY
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    """Intervals: along x where the chart has row names, otherwise along y."""


@dataclass(frozen=True)
class Mark:
    """A dashed line across the chart, named in the legend."""

    name: str
    axis: Literal["x", "y"]
    value: float
    colour: str = GREY


@dataclass(frozen=True)
class Axis:
    title: str = ""
    percent: bool = False
    log: bool = False
    names: Sequence[str] = ()
    """Tick names for the positions 0, 1, 2 and so on. On y they run downwards."""
    limits: tuple[float, float] | None = None
    ticks: bool = True
    values: Sequence[float] = ()
    """Where to put ticks, on a logarithmic axis."""


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    marks: Sequence[Mark] = ()
    caption: str = ""
    low: bool = False

    @property
    def height(self) -> int:
        """In screen pixels."""
        if self.y.names:
            return 100 + len(self.y.names) * (30 if len(self.series) > 1 else 24)
        return 200 if self.low else 290

    @property
    def description(self) -> str:
        """For a screen reader."""
        return ". ".join(filter(None, ["Chart", self.title, self.x.title, self.y.title]))

    @property
    def banded_rows(self) -> range:
        """Every other named row is shaded, to lead the eye from its name to its dots."""
        return range(0, len(self.y.names) if len(self.y.names) > 2 else 0, 2)

    def extent(self, axis: str) -> tuple[float, float]:
        """How far a mark must run along this axis."""
        described = getattr(self, axis)
        if described.names:
            return -0.6, len(described.names) - 0.4
        values = [value for series in self.series for value in getattr(series, axis)]
        floor = 0 if axis == "y" and any(series.kind == "bars" for series in self.series) else min(values)
        return described.limits or (floor, max(values))


@dataclass(frozen=True)
class Heatmap:
    title: str
    columns: Sequence[str]
    rows: Sequence[str]
    values: Sequence[Sequence[float | None]]
    """From 0 to 1; None leaves the cell empty."""
    labels: Sequence[Sequence[str]]
    x_title: str = ""
    y_title: str = ""
    caption: str = ""
    dark_is_high: bool = True
    levels: Sequence[Sequence[Level | None]] = ()
    """If given, they colour the cells in place of the values."""
    key: Mapping[str, float] = field(default_factory=dict)
    """What some values mean. A legend shows their colours."""

    @property
    def legend(self) -> dict[str, str]:
        """A colour for each entry of the key."""
        low, high = (np.array(list(bytes.fromhex(colour[1:]))) for colour in HEAT)
        shades = {name: value if self.dark_is_high else 1 - value for name, value in self.key.items()}
        return {
            name: f"#{bytes(map(round, low + shade * (high - low))).hex()}" for name, shade in shades.items()
        }

    @property
    def description(self) -> str:
        """For a screen reader."""
        return f"Grid of {len(self.rows)} rows and {len(self.columns)} columns. {self.title}"

    @property
    def scale(self) -> Sequence[str]:
        return [*_LEVEL_TINTS.values()] if self.levels else HEAT

    def as_table(self) -> tuple[list[str], list[list[str]]]:
        rows = [
            [name, *(text.replace("\n", " ") for text in row)]
            for name, row in zip(self.rows, self.labels, strict=True)
        ]
        return [self.title, *self.columns], rows

    @property
    def darkness(self) -> np.ndarray:
        if self.levels:
            return np.array([[list(_LEVEL_TINTS).index(each) for each in row] for row in self.levels]) / (
                len(_LEVEL_TINTS) - 1
            )
        values = np.array(self.values, dtype=float)
        return values if self.dark_is_high else 1 - values

    @property
    def height(self) -> int:
        two_lines = any("\n" in label for row in self.labels for label in row)
        return (140 if self.key else 110) + (38 if two_lines else 27) * len(self.rows)


def bars_of_both(
    bins: Sequence[float], reference: Sequence[float], deployment: Sequence[float]
) -> list[Series]:
    sides = ("Reference", reference, REFERENCE), ("Deployment", deployment, DEPLOYMENT)
    return [Series(name, "bars", bins, shares, colour) for name, shares, colour in sides]


def bar_width(series: Series) -> float:
    return float(np.diff(series.x).min()) * 0.92 if len(series.x) > 1 else 0.8
