"""The review queue of a triage run, where a person records a decision for each image."""

import streamlit as st

from shiftwatch.core.cases.views import View
from shiftwatch.core.checks.triage.check import TRIAGE
from shiftwatch.core.checks.triage.decisions import Decision, decide, decide_as_seen, decisions_on
from shiftwatch.core.checks.triage.report import density
from shiftwatch.core.checks.triage.result import DECISIONS, DISCARD, REASONS, REVIEW, Flagged
from shiftwatch.core.history.pictures import images_at_hand, pictures_of, viewed_case
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.run import Run
from shiftwatch.core.wording import count

from .blocks import Painter
from .paging import page_of
from .screens import explained
from .session import may, workspace
from .text import plain
from .viewer import show_images

_A_PAGE = 4
_OPEN = "Not decided"
_LISTS = {REVIEW: "For review", DISCARD: "To discard"}


def review_queue(run: Run) -> None:
    result = TRIAGE.result_of(run)
    if not result.queue:
        return
    decisions = decisions_on(workspace(), (item.picture for item in result.queue))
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
        undecided = [item for item in items if item.picture not in decisions]
        st.caption(
            f"{len(items) - len(undecided):,} of {count(len(items), 'image')} decided", width="content"
        )
        listed = undecided if st.toggle("Undecided only", key="undecided only") else items
        if may(Right.DECIDE):
            _in_bulk(run, route, [item.picture for item in items], decisions)
        shown = page_of(len(listed), _A_PAGE, f"queue {run.id} {route}")
    if not listed:
        st.markdown("Every image of this list has a decision.")
    pictures = pictures_of(workspace(), run)
    for item in (listed[position] for position in shown):
        *places, verdict = st.container(border=True).columns([1, 1, 1, 1, 2], gap="small")
        for number, (place, key) in enumerate(zip(places, [item.picture, *item.nearest], strict=False)):
            if picture := pictures(View(key)):
                caption = "Nearest in the reference" if number else picture.file
                place.image(picture.jpeg, plain(caption), width="stretch", alt=caption)
            else:
                place.caption("Its set was deleted, or has moved.")
        with verdict:
            st.markdown(f"**{plain(REASONS[item.reason])}**")
            st.markdown(plain(f"The model's answer: {item.answer or 'none is known'}"))
            _decision(run, item, decisions.get(item.picture))
            if st.button("Look closer", key=f"closer {item.picture}", icon=":material/zoom_in:"):
                _closer(run, item, result.classes)


def _last_shown() -> dict[str, str]:
    return st.session_state.setdefault("decisions shown", {})


@explained
def _save(run: Run, picture: str, key: str) -> None:
    """As a callback, it runs even if the next click has already turned the page."""
    # A slow tab may send the choices of the page before once more, which Streamlit takes for a change.
    if (chosen := st.session_state[key]) != _last_shown()[picture]:
        decide(workspace(), run.id, [picture], None if chosen == _OPEN else chosen)
        _last_shown()[picture] = chosen


@explained
def _save_all(run: Run, seen: dict[str, Decision | None], decision: str | None) -> None:
    if passed_over := decide_as_seen(workspace(), run.id, seen, decision):
        st.toast(
            f"Someone had just decided on {count(passed_over, 'image')}, and that stands.", duration="long"
        )


def _decision(run: Run, item: Flagged, made: Decision | None) -> None:
    # The record rules, so that this tab shows what another has decided.
    own = _last_shown()[item.picture] = made.decision if made else _OPEN
    if st.session_state.get(key := f"decision on {item.picture}") != own:
        st.session_state[key] = own
    st.radio(
        "Decision",
        (_OPEN, *DECISIONS),
        key=key,
        on_change=_save,
        args=(run, item.picture, key),
        disabled=not may(Right.DECIDE),
        label_visibility="collapsed",
    )
    st.caption(plain(f"Decided by {made.who}" if made else ""))


def _in_bulk(run: Run, route: str, pictures: list[str], decisions: dict[str, Decision]) -> None:
    decided = {each: decisions[each] for each in pictures if each in decisions}
    waiting = dict.fromkeys(each for each in pictures if each not in decisions)
    with st.popover("All at once", key=f"bulk {route} {len(decided)}"):
        chosen = st.radio(f"For the {count(len(waiting), 'undecided image')} of this list", DECISIONS, None)
        st.button(
            f"Decide {count(len(waiting), 'image')}",
            type="primary",
            disabled=not (waiting and chosen),
            on_click=_save_all,
            args=(run, waiting, chosen),
        )
        st.button(
            f"Clear {count(len(decided), 'decision')}",
            disabled=not decided,
            on_click=_save_all,
            args=(run, decided, None),
        )


@st.dialog("A closer look", width="large")
def _closer(run: Run, item: Flagged, classes: list[str]) -> None:
    sets = images_at_hand(workspace(), [each.id for each in run.sets])
    titles = {item.picture: "This image"} | dict.fromkeys(item.nearest[:1], "Nearest in the reference")
    found = {title: viewed_case(sets, picture, whole_case=False)[:1] for picture, title in titles.items()}
    st.markdown(f"**{plain(REASONS[item.reason])}**")
    if shown := {title: images[0] for title, images in found.items() if images}:
        show_images(list(shown.values()), item.picture, list(shown), around=240)
    Painter("closer").block(density(item.logits, classes))
