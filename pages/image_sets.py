import streamlit as st

from core.report.accounts import totals
from core.workflows.sets import SETS, open_set
from pages.parts import jobs, set_details
from pages.parts.add_set import add_set_form
from pages.parts.blocks import Painter
from pages.parts.choices import choose_set
from pages.parts.reading import reading_form
from pages.parts.screens import link
from pages.parts.text import plain

form, status = st.container(), st.container()
with status:
    added = jobs.follow("image_sets")
if wanted := (added.id if added else st.query_params.pop("set", None)):
    st.session_state["image"] = wanted
sets = SETS.all()
# Open until there are two sets, but out of the way while the newest has a question.
wanted_open = len(sets) < 2 and not any(stored.question for stored in sets)
with form, st.expander("Add a set", wanted_open, key=f"add {len(sets)} {wanted_open}", icon=":material/add:"):
    add_set_form()
if not sets:
    st.markdown("Add the images that the model was validated on, then a set from the field.")
    st.stop()

stored = choose_set("image", sets)
if stored.synthetic:
    st.caption("Synthetic images from the example study.")
if stored.question and not stored.parent:
    st.warning("This set cannot be tested until you have answered below.", icon=":material/help:")
    reading_form(stored)
elif stored.question:
    st.warning(plain(stored.question), icon=":material/help:")
    link("image_sets", "Open the set that this subset was taken from", set=stored.parent)
if stored.accounting is None:
    set_details.manage(stored)
    st.stop()

images = open_set(stored)
Painter("totals").block(totals(images))
views = {
    "Gallery": lambda: set_details.gallery(stored, images),
    "Files and notices": lambda: set_details.accounting(images),
    "Patients and columns": lambda: reading_form(stored),
    "Make a subset": lambda: set_details.subset_form(stored, images),
    "Rename or delete": lambda: set_details.manage(stored),
}
if stored.question or stored.parent:
    del views["Patients and columns"]
for tab, view in zip(
    st.tabs(list(views), key=f"view {stored.id}", on_change="rerun"), views.values(), strict=True
):
    if tab.open:
        with tab:
            view()
