"""One image set: its gallery, its accounting, and what can be done with it."""

from dataclasses import replace
from functools import partial

import streamlit as st

from shiftwatch.core.cases.cases import Cases
from shiftwatch.core.cases.columns import attribute_columns, output_columns
from shiftwatch.core.cases.groups import groups_of, subset_name
from shiftwatch.core.cases.image_set import ImageSet
from shiftwatch.core.cases.thumbnails import thumbnail
from shiftwatch.core.example.study import example_plans
from shiftwatch.core.history.exports import set_csv
from shiftwatch.core.parallel import in_order
from shiftwatch.core.render.accounts import details
from shiftwatch.core.store.set_revisions import change_reading
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.store.subsets import make_subset, split_at_random
from shiftwatch.core.surveillance.plans import list_plans, plans_resting_on
from shiftwatch.core.wording import capitalised, count, listing, spoken

from .blocks import Painter, image_grid
from .choices import remember, welcome
from .downloads import csv_button
from .paging import page_of
from .report_items import items_form
from .screens import link
from .session import stored_sets, workspace
from .text import plain

_MOST_GROUPS_TO_FILTER = 300


def announce(stored: StoredSet, sets: list[StoredSet]) -> None:
    """That the set is ready, and what comes next."""
    text = f"'{stored.name}' is ready: {stored_sets().open(stored).describe()}."
    if alone := len([each for each in sets if each.synthetic == stored.synthetic]) < 2:
        text += " Next, add a set to compare with it, or split it in two under 'Make a subset'."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.success(plain(text), icon=":material/check_circle:")
        if not alone:
            link("shift_test", "Test for a shift")
        if len(list_plans(workspace())) > len(example_plans(workspace())):
            link("device", "Add it to a plan", view="Batches")
        else:
            link("plans", "Make a plan")


def show_next(set_id: str) -> None:
    st.session_state["set"] = set_id


def gallery(stored: StoredSet, images: ImageSet) -> None:
    rows = page_of(len(images), 18, f"gallery {stored.id}")
    jpegs = in_order(lambda row: thumbnail(images, row), rows)
    image_grid([(jpeg, images.table["file"][row]) for row, jpeg in zip(rows, jpegs, strict=True)], 6)


def accounting(images: Cases) -> None:
    Painter("accounts").sections(details(images))
    with st.container(horizontal=True):
        csv_button("Download the table as read", partial(set_csv, workspace(), images), "table.csv")
        if len(images.skipped):
            csv_button(
                "Download the skipped files",
                partial(set_csv, workspace(), images, skipped=True),
                "skipped.csv",
            )


def report_items(stored: StoredSet, cases: Cases) -> None:
    def save(items: dict[str, str]) -> None:
        change_reading(stored_sets(), stored, replace(stored.reading, items=items))

    if stored.reading.items:
        outputs = cases.by_case().table[output_columns(cases.table)]
        answered = outputs.notna().any(axis=1)
        st.markdown(f"**{int(answered.sum()):,} of {count(len(outputs), 'case')}** have a result.")
    items_form(cases.report_items, stored.reading.items or None, stored.id, save)


def subset_form(stored: StoredSet, images: Cases) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**By site, month or another column**")
        _filter_form(stored, images)
    with right:
        st.markdown("**In two, by random patients**")
        _split_form(stored)


def _split_form(stored: StoredSet) -> None:
    share = st.slider("Share of the patients in part A", 10, 90, 50, 5, "%d%%")
    st.caption("No patient is in both parts, so a test between them should find no shift.")
    if st.button("Split at random", disabled=bool(stored.question)):
        first, second = split_at_random(stored_sets(), stored, share / 100)
        welcome(second)
        remember(reference=first)
        show_next(second.id)
        st.rerun()


def _filter_form(stored: StoredSet, images: Cases) -> None:
    columns = (["date"] if "date" in images.table else []) + attribute_columns(images.table)
    if not columns:
        st.markdown("This set has no columns to filter by. Add it with a table, or in class folders.")
        return

    def title(column: str) -> str:
        return "Month" if column == "date" else capitalised(spoken(column))

    where = {}
    for column in st.multiselect("Filter by", columns, format_func=title, key=f"filters {stored.id}"):
        groups = list(groups_of(images.table[column]).cat.categories)[:_MOST_GROUPS_TO_FILTER]
        if wanted := st.multiselect(plain(title(column)), groups, key=f"{stored.id} wants {column}"):
            where[column] = wanted
    suggested = subset_name(stored.name, images.table, where)
    name = st.text_input(
        "Name of the subset", placeholder=suggested if where else "", key=f"subset {stored.id}"
    )
    if where:
        st.caption(f"It will hold {images.where(where).describe()}.")
    if st.button("Make subset", type="primary", disabled=not where):
        made = make_subset(stored_sets(), stored, name.strip() or suggested, where)
        welcome(made)
        show_next(made.id)
        st.rerun()


def manage(stored: StoredSet) -> None:
    with st.form(f"rename {stored.id}", border=False):
        name = st.text_input("New name", stored.name)
        if st.form_submit_button("Rename"):
            if name.strip() in [each.name for each in stored_sets().all() if each.id != stored.id]:
                st.error(
                    plain(f"Another set is called '{name.strip()}'. Choose another name."),
                    icon=":material/error:",
                )
            else:
                stored_sets().rename(stored, name)
                st.rerun()
    st.divider()
    subsets = len(stored_sets().subsets_of(stored))
    st.markdown(
        "Deleting removes the workspace's copies, rows and features of this set"
        + (f", and its {count(subsets, 'subset')}" if subsets else "")
        + ". Your own folder is never touched, and past runs still open."
    )
    if plans := plans_resting_on(workspace(), stored):
        text = f"It is the reference of {listing(repr(plan.name) for plan in plans)}. A plan takes no batch without it."
        st.warning(plain(text), icon=":material/warning:")
    sure = st.checkbox("I want to delete this set", key=f"sure {stored.id}")
    if st.button("Delete set", disabled=not sure, icon=":material/delete:"):
        stored_sets().delete(stored)
        st.rerun()
