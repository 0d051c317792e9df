"""Choose which studies to fetch. Whoever runs the server names the PACS, and no screen can."""

from datetime import date
from functools import partial

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.files import now
from shiftwatch.core.intake.pacs.query import EARLIEST, Query, modalities_in
from shiftwatch.core.intake.pacs.server import named_server
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.store.workspace import Workspace

from . import jobs
from .session import workspace
from .text import plain


def is_ready() -> bool:
    """Says which PACS is named, or why none can be used."""
    try:
        st.caption(
            plain(
                f"From the PACS at {named_server().host}, which is only read. Identifying tags are dropped on arrival."
            )
        )
    except InputError as error:
        st.info(plain(error), icon=":material/info:")
        return False
    return True


def query_fields(known: Query | None) -> Query | None:
    """None until the first day is given."""
    days = {"min_value": EARLIEST, "format": "YYYY-MM-DD"}
    first, last, modality, description = st.columns(4)
    since: date | None = first.date_input(
        "First study date", known and known.since, max_value=now().date(), **days
    )  # type: ignore[call-overload]
    until: date | None = last.date_input("Last study date (optional)", known and known.until, **days)  # type: ignore[call-overload]
    modalities = modality.text_input(
        "Modalities", ", ".join(known.modalities) if known else "", placeholder="All, or such as DX, CR"
    )
    words = description.text_input(
        "Words in the description", known.description if known else "", placeholder="Any, or such as chest"
    )
    share = st.number_input(
        "Fetch the images of this share of studies (%)",
        0.0,
        100.0,
        100 * known.sample if known else 100.0,
        5.0,
        "%g",
        help="They are chosen at random. The device's results are fetched for every study.",
        width=340,
    )
    seed = known.seed if known else 0
    if since is None:
        return None
    return Query(since, until, modalities_in([modalities]), words.strip(), round(share / 100, 6), seed)


def set_form(screen: str) -> None:
    if not is_ready():
        return
    with st.form(f"pacs {st.session_state.get('newest set')}", border=False):
        query = query_fields(None)
        name = st.text_input("Name", placeholder="Such as Validation").strip()
        if st.form_submit_button("Fetch and add", type="primary"):
            if not (query and name):
                st.error("Give the first study date and a name.", icon=":material/error:")
                return
            jobs.start(f"Fetching {name}", screen, partial(_pulled, workspace(), name, query), (name, query))


def fetch_again(stored: StoredSet, screen: str) -> None:
    st.markdown(plain(f"{stored.query}."))
    if stored.plan:
        st.markdown("It is one month of a plan, which fetches it.")
    elif is_ready() and st.button("Fetch what is new", icon=":material/download:"):
        jobs.start(
            f"Fetching {stored.name}", screen, partial(_pulled, workspace(), stored.name, None), stored.id
        )


def _pulled(workspace: Workspace, name: str, query: Query | None) -> StoredSet:
    from shiftwatch.core.surveillance.pulling import pull_set

    return pull_set(workspace, name, query, Reading()).whole()
