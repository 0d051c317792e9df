from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import streamlit as st

from shiftwatch.core.cases.viewing import Viewed
from shiftwatch.core.checks.audit.assignments import grading_for
from shiftwatch.core.checks.audit.grading import Grading
from shiftwatch.core.checks.audit.question import CANNOT_GRADE
from shiftwatch.core.checks.audit.stored import SEATS, TIE_BREAK
from shiftwatch.core.errors import InputError
from shiftwatch.core.history.pictures import images_at_hand, viewed_case
from shiftwatch.pages.parts.screens import explained, is_at_hand, link
from shiftwatch.pages.parts.session import workspace
from shiftwatch.pages.parts.text import plain
from shiftwatch.pages.parts.viewer import show_images

# Nothing on this screen may come from the device, from another grader or from a file's name.


def way_back(grading: Grading) -> None:
    if is_at_hand("audit"):
        link("audit", "Back to the audit", id=grading.audit.id)
    else:
        link("worklists")


def ask_for_the_name(grading: Grading, seat: str, earlier: str) -> None:
    with st.form("grader", width=480):
        name = st.text_input(
            f"{SEATS[seat]}: your name",
            earlier,
            help="The audit's result names its graders.",
            disabled=workspace().actor.is_person,
        )
        if st.form_submit_button("Start grading", type="primary"):
            try:
                grading.take_seat(seat, earlier if workspace().actor.is_person else name)
                st.rerun()
            except InputError as error:
                st.error(plain(error), icon=":material/error:")


def images_of(grading: Grading, places: list[int]) -> list[Viewed]:
    """Of the first place. The second is prepared meanwhile, so that it appears at once."""
    audit = grading.audit
    if st.session_state.get("graded round") != (own := (audit.id, len(audit.rounds))):
        pictures = grading.audits.frame(audit).table["picture"].iloc[audit.rounds[-1].rows].tolist()
        st.session_state["graded cases"] = (
            images_at_hand(grading.audits.workspace, audit.audited_sets),
            pictures,
        )
        st.session_state["graded round"], st.session_state["prepared"] = own, {}
    sets, pictures = st.session_state["graded cases"]
    earlier: dict[int, Future[list[Viewed]]] = st.session_state["prepared"]
    worker = ThreadPoolExecutor(1)
    prepared = {
        place: earlier.get(place) or worker.submit(viewed_case, sets, pictures[place]) for place in places[:2]
    }
    worker.shutdown(wait=False)
    st.session_state["prepared"] = prepared if prepared[places[0]].result() else {}
    return prepared[places[0]].result()


def undo_button(grading: Grading, seat: str, answers: dict[int, int]) -> None:
    last = next(reversed(answers), None)
    undo = explained(partial(grading.undo, seat, last or 0))
    st.button(
        "Undo", f"undo {last}", on_click=undo, shortcut="U", icon=":material/undo:", disabled=last is None
    )


def grade(grading: Grading, seat: str) -> None:
    sheets, question = grading.sheets(), grading.audit.question
    waiting, total, sheet = grading.waiting(seat, sheets), len(grading.places(seat, sheets)), sheets[seat]
    with st.container(horizontal=True, vertical_alignment="center"):
        if waiting:
            st.markdown(f"**{plain(question.text)}**", width="content")
        last = f" Last answer: {question.titles[[*sheet.answers.values()][-1]]}." if sheet.answers else ""
        st.caption(
            plain(f"{total - len(waiting):,} of {total:,} graded by {sheet.grader}.{last}"), width="content"
        )
        way_back(grading)
    if not waiting:
        more = " More come if the graders differ again." if seat == TIE_BREAK else ""
        st.success(f"All your cases are graded, and saved.{more}", icon=":material/check_circle:")
        undo_button(grading, seat, sheet.answers)
        return
    buttons, place = st.container(horizontal=True, gap="xsmall"), waiting[0]
    if images := images_of(grading, waiting):
        show_images(images, f"{grading.audit.id} {len(grading.audit.rounds)} {place}", around=205)
    else:
        text = "The images of this case cannot be read. Their set was deleted or has moved, or a file has changed."
        st.warning(text, icon=":material/broken_image:")
    with buttons:
        # Each case has buttons of its own, so a key that is pressed twice never answers the next case unseen.
        for answer, key in question.keys.items():
            st.button(
                plain(question.titles[answer]),
                f"{len(grading.audit.rounds)} {place} {answer}",
                on_click=explained(partial(grading.answer, seat, {place: answer})),
                shortcut=key,
                disabled=answer != CANNOT_GRADE and not images,
            )
        undo_button(grading, seat, sheet.answers)


seat = st.query_params.get("grader", "first")
grading = grading_for(workspace(), st.query_params.get("id", ""), seat)
audit = grading.audit
if not (audit.is_open and audit.has_images and seat in audit.seats):
    st.info("There is nothing to grade on this screen.", icon=":material/info:")
    way_back(grading)
elif grading.sheets()[seat].grader:
    grade(grading, seat)
else:
    ask_for_the_name(
        grading, seat, "" if audit.graders > 1 and not workspace().actor.is_person else workspace().actor.name
    )
