"""Say which items of the structured reports are the condition, the score, the decision and the version."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import batched
from textwrap import shorten

import streamlit as st

from shiftwatch.core.cases.report_items import (
    AUTHOR,
    CONDITION,
    DECISION,
    DEVICE,
    FOUND,
    SCORE,
    VERSION,
    ReportItem,
    checked_meanings,
    likely_meanings,
    settled_meanings,
    with_its_author,
)
from shiftwatch.core.errors import InputError
from shiftwatch.core.wording import count, group_key

from .text import plain

_TITLES = {
    "": "Not used",
    CONDITION: "The condition",
    SCORE: "The score",
    DECISION: "The decision",
    VERSION: "The device's version",
    FOUND: "Each condition that was found",
}
_OF_AN_AUTHOR = {"": "Not the device", DEVICE: "The device"}
_MOST_ITEMS = 60


def items_form(
    items: Sequence[ReportItem],
    saved: Mapping[str, str] | None,
    key: str,
    save: Callable[[dict[str, str]], object],
) -> None:
    """`saved` is None while nobody has said, and then the likely meanings are offered."""
    known = {group_key(name): meaning for name, meaning in (saved or {}).items()}
    if saved is None:
        likely = {each.name: meaning for each, meaning in likely_meanings(items)}
        with suppress(InputError):  # Of several authors, a person must choose.
            likely = with_its_author(items, likely)
        known = {group_key(name): meaning for name, meaning in likely.items()}
    st.markdown(
        "The structured reports hold these coded and numeric items. Their free text is never kept."
        + (" The choices below are suggestions: check them, and save." if saved is None and known else "")
    )
    chosen = {}
    with st.form(f"items {key} {saved}", border=False):
        for row in batched(
            [*items[:_MOST_ITEMS], *(each for each in items[_MOST_ITEMS:] if each.kind == AUTHOR)], 4
        ):
            for place, item in zip(st.columns(4), row, strict=False):
                meaning = known.get(group_key(item.name)) or known.get(group_key(item.code), "")
                titles = _OF_AN_AUTHOR if item.kind == AUTHOR else _TITLES
                chosen[item.name] = place.selectbox(
                    plain(item.name), titles, list(titles).index(meaning), titles.__getitem__
                )
                place.caption(
                    plain(
                        ": ".join(
                            filter(
                                None,
                                [
                                    count(item.reports, "report"),
                                    shorten(", ".join(item.values), 60, placeholder=" …"),
                                ],
                            )
                        )
                    )
                )
        st.caption(
            "Where each condition has an item of its own, mark them all as the score or the decision. If the device "
            "only names what it finds, mark that item as each condition that was found."
        )
        if st.form_submit_button("Save what they mean", type="primary"):
            try:
                meanings = checked_meanings({name: meaning for name, meaning in chosen.items() if meaning})
                save(settled_meanings(items, meanings, {}, "this set"))
            except InputError as error:
                st.error(plain(error), icon=":material/error:")
                return
            st.rerun()
