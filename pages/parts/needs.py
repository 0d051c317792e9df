"""What a screen needs before it can work. Each says what is lacking, and links to the way forward."""

import streamlit as st

from shiftwatch.core.errors import DamagedError, InputError
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.plan import Plan
from shiftwatch.core.surveillance.plans import list_plans
from shiftwatch.core.wording import listing

from .screens import link
from .session import server_access, stored_sets, workspace
from .text import plain


def needs_sets(number: int, purpose: str) -> list[StoredSet]:
    """The workspace's sets; if they are too few, the screen ends here with a way forward."""
    sets = stored_sets().all()
    if len(sets) < number:
        st.info(plain(purpose), icon=":material/info:")
        if sets:
            link("data", "Add another set")
            link("data", "Or split this one in two", set=sets[0].id, view="Make a subset")
        else:
            link("data", "Add images or results")
            link("overview", "Or load the example study")
        st.stop()
    return sets


def needs_a_plan(purpose: str) -> list[Plan]:
    """As `needs_sets`."""
    if not (plans := list_plans(workspace())):
        st.info(f"{purpose} It needs a plan, which says how the device is watched.", icon=":material/info:")
        link("plans", "Make a plan")
        link("overview", "Or load the example study")
        st.stop()
    return plans


def are_ready(*sets: StoredSet | None) -> bool:
    waiting = {stored.id: stored for stored in sets if stored and stored.question}
    for stored in waiting.values():
        text = f"'{stored.name}' cannot be used until a question about its patients or its table is answered."
        st.warning(plain(text), icon=":material/help:")
        link("data", f"Answer this for {stored.name}", set=stored.id)
    return not waiting and are_unchanged(*sets)


def are_unchanged(*sets: StoredSet | None) -> bool:
    """Whether their files are still those that were read. If not, even an earlier result would mislead."""
    for stored in {root.id: root for root in map(stored_sets().root_of, filter(None, sets))}.values():
        try:
            stored_sets().check_files(stored, server_access().roots)
        except (InputError, DamagedError) as error:
            st.warning(plain(error), icon=":material/warning:")
            link("data", "Add it again", set=stored.id)
            return False
    return True


def have_images(*sets: StoredSet | None) -> bool:
    if tables := list(
        dict.fromkeys(f"'{stored.name}'" for stored in sets if stored and not stored.has_images)
    ):
        verb = "is a table" if len(tables) == 1 else "are tables"
        st.info(plain(f"This needs images, and {listing(tables)} {verb} of results."), icon=":material/info:")
        link("data", "Add a set with images")
    return not tables


def are_labelled(*sets: StoredSet) -> bool:
    lacking = [stored for stored in sets if not stored_sets().open(stored).labelled.any()]
    for stored in lacking:
        st.info(plain(f"This needs true labels, and '{stored.name}' has none."), icon=":material/info:")
        link("data", "Add a table of labels", set=stored.id, view="Add labels")
        link(
            "data",
            "Or choose its label column",
            set=stored.parent or stored.id,
            view="Patients and columns",
        )
    return not lacking


def are_distinct(reference: StoredSet, deployment: StoredSet) -> bool:
    if same := deployment.id in stored_sets().ids_within(reference):
        text = (
            f"All of '{deployment.name}' is also in '{reference.name}'. Choose two sets that do not overlap."
        )
        st.info(plain(text), icon=":material/info:")
        link("data", "Split a set in two", set=reference.id, view="Make a subset")
    return not same
