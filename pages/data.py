from contextlib import suppress

import streamlit as st

from shiftwatch.core.cases.columns import has_outputs
from shiftwatch.core.cases.image_set import images_of
from shiftwatch.core.cases.report_items import likely_meanings
from shiftwatch.core.errors import DamagedError, InputError
from shiftwatch.core.render.accounts import totals
from shiftwatch.core.store.actor import Right
from shiftwatch.pages.parts import choices, jobs, pacs, set_details
from shiftwatch.pages.parts.add_set import add_set_form, empty_the_uploaders
from shiftwatch.pages.parts.blocks import Painter
from shiftwatch.pages.parts.labels import labels_form, table_form
from shiftwatch.pages.parts.paging import show_tabs
from shiftwatch.pages.parts.reading import reading_form
from shiftwatch.pages.parts.session import may, server_access, stored_sets
from shiftwatch.pages.parts.text import plain

opened_on_a_view = "view" in st.query_params
status, form = st.container(), st.container()
with status:
    if added := jobs.follow("data"):
        choices.welcome(added)
        set_details.show_next(added.id)
        empty_the_uploaders()
sets = stored_sets().all()
for stored in sets:
    if stored.id == st.session_state.get("newest set") and stored.accounting and not stored.question:
        with status, suppress(DamagedError):  # That is said below, beside the way to delete it.
            set_details.announce(stored, sets)
# Open until there are two sets, but out of the way while the newest has a question.
own = [stored for stored in sets if not stored.synthetic]
wanted_open = len(own) < 2 and not opened_on_a_view and not any(stored.question for stored in sets)
if manages := may(Right.MANAGE_DATA):
    with (
        form,
        st.expander("Add a set", wanted_open, key=f"add {len(sets)} {wanted_open}", icon=":material/add:"),
    ):
        add_set_form()
if not sets:
    st.markdown("Add the images or the results that the model was validated on, then a set from the field.")
    st.stop()

stored = choices.choose_set("set", sets, "Set")
try:
    stored_sets().check_files(stored, server_access().roots)
except (InputError, DamagedError) as error:
    st.warning(plain(error), icon=":material/warning:")
    if manages:
        set_details.manage(stored)
    st.stop()
if stored.question and not manages:
    st.warning(
        "This set cannot be tested until an administrator has answered a question on it.",
        icon=":material/help:",
    )
    st.stop()
if stored.parent:
    st.caption(
        plain(f"A subset of '{stored_sets().root_of(stored).name}', which holds its table and its columns.")
    )
if stored.synthetic:
    st.caption(
        "Synthetic images from the example study. To remove them all, see 'The example' under 'Add a set'."
    )
if stored.query and not stored.arrivals:
    st.warning("Nothing has been fetched for this set yet.", icon=":material/warning:")
    pacs.fetch_again(stored, "data")
    set_details.manage(stored)
    st.stop()
if stored.question and not stored.parent:
    st.warning(
        "Answer below before this set is tested. Cases of one patient are alike, so Shiftwatch must know which "
        "they are."
        if stored.accounting
        else "This set's table could not be read as it is. Answer below before the set is tested.",
        icon=":material/help:",
    )
    reading_form(stored)
elif stored.question:
    st.warning(
        "This subset cannot be used at present. The set that it was taken from has an open question, or no longer has "
        "the groups that it was made of. Past runs still open.",
        icon=":material/help:",
    )
    st.button("Open the set that it was taken from", on_click=set_details.show_next, args=(stored.parent,))
if stored.accounting is None or (stored.question and stored.parent):
    if not stored.parent:
        with st.expander("Replace the table"):
            table_form(stored)
    set_details.manage(stored)
    st.stop()

images = stored_sets().open(stored)
Painter("totals").block(totals(images))
views = {
    "Gallery": lambda: set_details.gallery(stored, images_of(images)),
    "Files and notices": lambda: set_details.accounting(images),
    "Patients and columns": lambda: reading_form(stored),
    "Results from reports": lambda: set_details.report_items(stored, images),
    "Fetch again": lambda: pacs.fetch_again(stored, "data"),
    "Add labels": lambda: labels_form([stored], stored.id),
    "Replace the table": lambda: table_form(stored),
    "Make a subset": lambda: set_details.subset_form(stored, images),
    "Rename or delete": lambda: set_details.manage(stored),
}
if stored.question or stored.parent:
    del views["Patients and columns"]
if stored.parent:
    del views["Replace the table"]
if not stored.has_images:
    del views["Gallery"]
if stored.parent or not images.report_items:
    del views["Results from reports"]
if not stored.query:
    del views["Fetch again"]
if not manages:
    views = {title: view for title, view in views.items() if title in ("Gallery", "Files and notices")}
unread = (
    "Results from reports" in views and not has_outputs(images.table) and likely_meanings(images.report_items)
)
show_tabs(views, f"view {stored.id}", "Results from reports" if unread else None)
