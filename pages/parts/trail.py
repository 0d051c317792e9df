"""The audit trail: check it, search it and read it."""

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.history.changes import what_changed
from shiftwatch.core.history.search import find_records
from shiftwatch.core.render.blocks import Table
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.verification import verify
from shiftwatch.core.wording import capitalised

from .blocks import Painter
from .paging import page_of
from .session import workspace
from .text import plain


def audit_trail() -> None:
    _verification()
    entries = workspace().trail()
    text, who, kind, since, until = st.columns([3, 3, 3, 2, 2], vertical_alignment="bottom")
    found = find_records(
        entries,
        text=text.text_input("Search the trail", placeholder="Words, an ID or a hash"),
        people=who.multiselect("Who", sorted({each.who for each in entries}), placeholder="Anyone"),
        kinds=kind.multiselect(
            "About", sorted({each.kind for each in entries}), format_func=capitalised, placeholder="Anything"
        ),
        since=since.date_input("From", None, format="YYYY-MM-DD"),
        until=until.date_input("To", None, format="YYYY-MM-DD"),
    )[::-1]
    st.caption(f"{len(found):,} of {len(entries):,} records")
    rows = [
        [str(entry.number), moment(entry.happened), entry.who, entry.action, what_changed(entry)]
        for entry in (found[position] for position in page_of(len(found), 20, "trail"))
    ]
    if rows:
        Painter("trail").block(Table(["Record", "When", "Who", "What", "Details"], rows))


def _verification() -> None:
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    anchor = left.text_input(
        "The line or the code at the foot of an issued PDF (optional)",
        help="With the code from a PDF that was kept elsewhere, the check also shows that no record up to "
        "that PDF was rewritten.",
    )
    if not right.button("Verify the trail", width="stretch"):
        return
    try:
        found = verify(workspace(), anchor.strip() or None)
    except InputError as error:
        st.warning(plain(error), icon=":material/help:")
        return
    if found.problems:
        st.error(
            plain("\n".join(["The check found a problem.", *found.problems[:10]])), icon=":material/warning:"
        )
    else:
        text = f"All {found.records:,} records are intact, and so are the stored sets and models. {found.matched}"
        st.success(plain(text), icon=":material/check_circle:")
    for limit in found.limits:
        st.caption(plain(limit))
