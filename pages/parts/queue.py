"""The review queue of a triage run, where a person records a decision for each image."""

import streamlit as st

from shiftwatch.core.cases.views import View
from shiftwatch.core.checks.triage.check import TRIAGE
from shiftwatch.core.checks.triage.decisions import decide, decisions_of
from shiftwatch.core.checks.triage.report import density
from shiftwatch.core.checks.triage.result import DECISIONS, DISCARD, REASONS, REVIEW, Flagged
from shiftwatch.core.history.pictures import images_at_hand, pictures_of, viewed_case
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.run import Run

from .blocks import Painter
from .paging import page_of
from .session import may, workspace
from .text import plain
from .viewer import show_images

_A_PAGE = 4
_LISTS = {REVIEW: "For review", DISCARD: "To discard"}


def review_queue(run: Run) -> None:
    result = TRIAGE.result_of(run)
    if not result.queue:
        return
    decisions, pictures = decisions_of(workspace(), run.id), pictures_of(workspace(), run)
    st.subheader("The queue", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        titles = {route: title for route, title in _LISTS.items() if result.counts[route]}
        route = st.segmented_control(
            "Route",
            titles,
            format_func=titles.__getitem__,
            default=result.queue[0].route,
            required=True,
            label_visibility="collapsed",
        )
        items = [item for item in result.queue if item.route == route]
        shown = page_of(len(items), _A_PAGE, f"queue {run.id} {route}")
        st.caption(
            f"{sum(item.picture in decisions for item in items):,} of {len(items):,} decided", width="content"
        )
    for item in (items[position] for position in shown):
        *places, verdict = st.container(border=True).columns([1, 1, 1, 1, 2], gap="small")
        for number, (place, key) in enumerate(zip(places, [item.picture, *item.nearest], strict=False)):
            if picture := pictures(View(key)):
                place.image(
                    picture.jpeg,
                    "Nearest in the reference" if number else plain(picture.file),
                    width="stretch",
                )
            else:
                place.caption("Its set was deleted, or has moved.")
        with verdict:
            st.markdown(f"**{plain(REASONS[item.reason])}**")
            made = decisions.get(item.picture)
            # The key changes with the record, so that this tab never undoes what another has decided.
            key = f"{run.id} {item.picture} {made}"
            chosen = st.radio(
                "Decision",
                DECISIONS,
                DECISIONS.index(made.decision) if made else None,
                key=key,
                disabled=not may(Right.DECIDE),
                label_visibility="collapsed",
            )
            if chosen and chosen != (made and made.decision):
                decide(workspace(), run.id, item.picture, chosen)
                st.rerun()
            if made:
                st.caption(plain(f"Decided by {made.who}"))
            if st.button("Look closer", key=f"closer {item.picture}", icon=":material/zoom_in:"):
                _closer(run, item, result.classes)


@st.dialog("A closer look", width="large")
def _closer(run: Run, item: Flagged, classes: list[str]) -> None:
    sets = images_at_hand(workspace(), [each.id for each in run.sets])
    titles = {item.picture: "This image"} | dict.fromkeys(item.nearest[:1], "Nearest in the reference")
    found = {title: viewed_case(sets, picture, whole_case=False)[:1] for picture, title in titles.items()}
    st.markdown(f"**{plain(REASONS[item.reason])}**")
    if shown := {title: images[0] for title, images in found.items() if images}:
        show_images(list(shown.values()), item.picture, list(shown), around=240)
    Painter("closer").block(density(item.logits, classes))
