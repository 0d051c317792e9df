"""Draws the report's blocks on the screen."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import pandas as pd
import streamlit as st

from shiftwatch.core.render.blocks import (
    Banner,
    Beside,
    Block,
    Bullets,
    Figures,
    Gallery,
    Lead,
    Pictures,
    Section,
    Table,
    Text,
)
from shiftwatch.core.render.charts import Chart, Heatmap
from shiftwatch.core.render.plotly_charts import figure
from shiftwatch.core.verdicts import Level

from .text import plain

_ALERTS = {
    Level.ALARM: (st.error, "warning"),
    Level.CHANGE: (st.warning, "change_circle"),
    Level.NONE: (st.success, "check_circle"),
    None: (st.info, "info"),
}
_BADGES = {Level.ALARM: "red", Level.CHANGE: "yellow", Level.UNKNOWN: "gray", Level.NONE: "green"}
_LONGEST_STATIC_TABLE = 25


def badge(level: Level | None, words: str) -> str:
    """A result without a verdict is a sentence, which a badge would cut off."""
    return f":{_BADGES[level]}-badge[{plain(words)}]" if level else f":small[{plain(words)}]"


def _banner(banner: Banner) -> None:
    word = f"{badge(banner.level, banner.level.word)} " if banner.level else ""
    text = f"{word}**{plain(banner.headline)}**\n\n{plain(banner.text)}"
    if banner.level is Level.UNKNOWN:  # Streamlit has no grey alert.
        st.container(border=True).markdown(f":material/help: {text}")
    else:
        alert, icon = _ALERTS[banner.level]
        alert(text, icon=f":material/{icon}:")


class Painter:
    """`name` keeps its charts apart from those of another painter on the same screen."""

    def __init__(
        self,
        name: str,
        pictures: Pictures | None = None,
        *,
        stacked: bool = False,
        on_cell: Callable[[Heatmap, int, int], None] | None = None,
    ) -> None:
        """`on_cell` is called with a heatmap, and the row and the column that were clicked."""
        self._pictures, self._stacked, self._on_cell = pictures, stacked, on_cell
        self._keys = (f"{name} chart {number}" for number in count())

    def sections(self, sections: Iterable[Section]) -> None:
        for section in sections:
            if section.title and not section.technical:
                st.subheader(plain(section.title), anchor=False)
            with st.expander(plain(section.title)) if section.technical else st.container():
                for block in section.blocks:
                    self.block(block)

    def block(self, block: Block, *, narrow: bool = False) -> None:
        match block:
            case Banner():
                _banner(block)
            case Text(text, quiet):
                (st.caption if quiet else st.markdown)(plain(text))
            case Lead(text):
                st.markdown(f"**{plain(text)}**")
            case Bullets(items) if items:
                st.markdown("\n".join(f"- {plain(item)}" for item in items))
            case Figures(items):
                for column, (label, value) in zip(st.columns(len(items)), items, strict=True):
                    column.metric(plain(label), plain(value))
            case Table(header, rows):
                _table(header, rows)
            case Gallery():
                self._gallery(block, block.columns(narrow=narrow or self._stacked))
            case Chart() | Heatmap():
                if block.title:
                    st.markdown(f"**{plain(block.title)}**")
                self._chart(block)
                if block.caption:
                    st.caption(plain(block.caption))
            case Beside(left, right):
                widths = (2, 3) if isinstance(left, Chart) and isinstance(right, Gallery) else (1, 1)
                places = [st.container()] * 2 if self._stacked else st.columns(widths, gap="medium")
                for column, half in zip(places, (left, right), strict=True):
                    with column:
                        self.block(half, narrow=True)

    def _chart(self, chart: Chart | Heatmap) -> None:
        key, on_cell = next(self._keys), self._on_cell
        shared: dict[str, Any] = {"config": {"displayModeBar": False}, "alt": chart.description}
        if not (on_cell and isinstance(chart, Heatmap)):
            st.plotly_chart(figure(chart), key=key, **shared)
            return
        # A new key after each click, or a second one on that cell would only deselect it.
        turn = st.session_state.setdefault(f"clicks on {key}", 0)

        def clicked() -> None:
            st.session_state[f"clicks on {key}"] += 1
            for point in st.session_state[f"{key} {turn}"].selection.points[:1]:
                on_cell(chart, round(point["y"]), round(point["x"]))

        drawn = figure(chart, clickable=True)
        st.plotly_chart(drawn, key=f"{key} {turn}", on_select=clicked, selection_mode="points", **shared)

    def _gallery(self, gallery: Gallery, columns: int) -> None:
        if gallery.title:
            st.markdown(f"**{plain(gallery.title)}**")
        found = [
            (picture.jpeg, "\n".join(filter(None, [view.caption, picture.file])))
            for view in gallery.views
            if self._pictures and (picture := self._pictures(view))
        ]
        image_grid(found, columns)
        if len(found) < len(gallery.views):
            st.caption("Some images cannot be shown: their set was deleted, or its folder has moved.")


def image_grid(images: Sequence[tuple[bytes, str]], columns: int) -> None:
    for start in range(0, len(images), columns):
        for column, (jpeg, caption) in zip(st.columns(columns, gap="xsmall"), images[start:], strict=False):
            column.image(jpeg, plain(caption), width="stretch", alt=caption or "An image")


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if len(rows) > _LONGEST_STATIC_TABLE and header:
        st.dataframe(pd.DataFrame(rows, columns=list(header)), hide_index=True)
        return
    cells = pd.DataFrame(
        [[plain(cell) for cell in row] for row in rows], columns=[plain(h) for h in header] or None
    )
    st.table(cells, border="horizontal", hide_index=True, hide_header=not header)
