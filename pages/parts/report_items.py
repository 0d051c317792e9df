"""Say which items of the structured reports are the condition, the score, the decision and the version."""

from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from textwrap import shorten

import streamlit as st

from shiftwatch.core.cases.report_items import (
    CONDITION,
    DECISION,
    FOUND,
    SCORE,
    VERSION,
    ReportItem,
    check_items,
    checked_meanings,
    likely_meanings,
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
        known = {group_key(each.name): meaning for each, meaning in likely_meanings(items)}
    st.markdown(
        "The structured reports hold these coded and numeric items. Their free text is never kept."
        + (" The choices below are suggestions: check them, and save." if saved is None and known else "")
    )
    chosen = {}
    with st.form(f"items {key} {saved}", border=False):
        for row in batched(items[:_MOST_ITEMS], 4):
            for place, item in zip(st.columns(4), row, strict=False):
                meaning = known.get(group_key(item.name)) or known.get(group_key(item.code), "")
                chosen[item.name] = place.selectbox(
                    plain(item.name), _TITLES, list(_TITLES).index(meaning), _TITLES.__getitem__
                )
                place.caption(
                    plain(
                        f"In {count(item.reports, 'report')}: {shorten(', '.join(item.values), 60, placeholder=' …')}"
                    )
                )
        st.caption(
            "Where each condition has an item of its own, mark them all as the score or the decision. If the device "
            "only names what it finds, mark that item as each condition that was found."
        )
        if st.form_submit_button("Save what they mean", type="primary"):
            try:
                meanings = checked_meanings({name: meaning for name, meaning in chosen.items() if meaning})
                check_items(items, meanings, "this set")
                save(meanings)
            except InputError as error:
                st.error(plain(error), icon=":material/error:")
                return
            st.rerun()
