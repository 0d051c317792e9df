"""Labels that arrive later, and a table in place of a set's own."""

import io
from collections.abc import Sequence
from typing import Any

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.intake.archives import Entry
from shiftwatch.core.intake.label_matching import LabelMatch
from shiftwatch.core.intake.source import Source
from shiftwatch.core.intake.tables.roles import ColumnQuestionError
from shiftwatch.core.render.accounts import label_changes
from shiftwatch.core.render.blocks import Section
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.adding import uploaded_table
from shiftwatch.core.store.labels import import_labels, imports_of, preview_labels
from shiftwatch.core.store.set_revisions import replace_table, withdraw_labels
from shiftwatch.core.store.stored_set import StoredLabels, StoredSet
from shiftwatch.core.surveillance.plans import plans_resting_on
from shiftwatch.core.wording import count, listing

from .blocks import Painter
from .session import may, stored_sets, workspace
from .text import plain


def labels_form(targets: list[StoredSet], key: str) -> None:
    if may(Right.MANAGE_DATA):
        _upload(targets, key)
    for each in imports_of(stored_sets(), targets):
        _import_row(each)


def _upload(targets: list[StoredSet], key: str) -> None:
    turn = st.session_state.setdefault(f"label uploads {key}", 0)
    if done := st.session_state.pop(f"labels added {key}", ""):
        st.success(done, icon=":material/check_circle:")
    uploads = st.file_uploader(
        "A table of labels, CSV or Excel",
        accept_multiple_files=True,
        key=f"labels {key} {turn}",
        help="A column of file names, cases or accession numbers, and a column of labels or one for each condition.",
    )
    if uploads and (match := _preview(targets, uploads, f"{key} {turn}")):
        Painter("labels").sections([Section("", label_changes(match))])
        source = st.text_input(
            "Where are they from?", placeholder=match.table_name, key=f"source {key} {turn}"
        )
        if st.button("Add the labels", type="primary", disabled=not match.cases):
            import_labels(stored_sets(), match, source.strip())
            st.session_state[f"labels added {key}"] = f"Labels were added for {count(match.cases, 'case')}."
            st.session_state[f"label uploads {key}"] += 1
            st.rerun()


def table_of(uploads: Sequence[Any]) -> Source:
    """Read once, since every click runs the screen again."""
    ids = [each.file_id for each in uploads]
    if st.session_state.get("uploaded table", (None,))[0] != ids:
        entries = [Entry(each.name, io.BytesIO(each.getvalue())) for each in uploads]
        st.session_state["uploaded table"] = ids, uploaded_table(workspace().home, entries)
    return st.session_state["uploaded table"][1]


def _preview(targets: list[StoredSet], uploads: Sequence[Any], key: str) -> LabelMatch | None:
    try:
        table = table_of(uploads)
        assert table.cells is not None
        left, right = st.columns(2)
        headers, columns = list(table.cells), {}
        for place, title, part in ((left, "Match by", "case"), (right, "Label", "label")):
            if header := place.selectbox(
                title, headers, None, placeholder="Found for you", key=f"{part} of {key}"
            ):
                columns[header] = part
        return preview_labels(stored_sets(), targets, table, columns)
    except ColumnQuestionError as open_question:
        st.info(plain(f"{open_question.question} Choose it above."), icon=":material/help:")
    except InputError as error:
        st.error(plain(error), icon=":material/error:")
    return None


def _import_row(added: StoredLabels) -> None:
    when, what, action = st.columns([3, 6, 2], vertical_alignment="center")
    when.caption(plain(moment(added.arrived)))
    what.markdown(plain(f"{added.source}: {count(added.cases, 'case')}"))
    if added.withdrawn:
        action.caption(plain(f"Withdrawn {moment(added.withdrawn)}"))
    if added.withdrawn or not may(Right.MANAGE_DATA):
        return
    with action.popover("Withdraw", key=f"withdraw {added.id}", width="stretch"):
        reason = st.text_input("Reason", key=f"reason {added.id}", help="The audit trail records it.")
        if st.button("Withdraw these labels", key=f"sure {added.id}"):
            withdraw_labels(stored_sets(), added.id, reason)
            st.rerun()


def table_form(stored: StoredSet) -> None:
    has = (
        f"Its table is {stored.table_name}. A new one takes its place"
        if stored.table_name
        else "This set has no table. You can add one"
    )
    st.markdown(
        plain(
            f"{has}; nothing else needs uploading again. Labels that were added stay, unless the new table has others."
        )
    )
    if plans := plans_resting_on(workspace(), stored):
        text = f"It is the reference of {listing(repr(plan.name) for plan in plans)}, which then needs a new version."
        st.warning(plain(text), icon=":material/warning:")
    key = f"new table {stored.id} {len(stored.replacements)}"
    uploads = st.file_uploader("The table, or several to join", accept_multiple_files=True, key=key)
    if st.button("Use this table", type="primary", disabled=not uploads):
        replace_table(
            stored_sets(), stored, table_of(uploads), stored.reading.without_columns(), ask_later=True
        )
        st.rerun()
