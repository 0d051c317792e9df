import streamlit as st

from shiftwatch.core.checks.audit.assignments import assignments_of
from shiftwatch.pages.parts.audit_rounds import in_the_pacs
from shiftwatch.pages.parts.screens import go
from shiftwatch.pages.parts.session import workspace
from shiftwatch.pages.parts.text import plain

# An audit's name may tell what it is after, so a grader sees only its question.
if not (assignments := assignments_of(workspace())):
    st.info("No cases are assigned to you. A reviewer assigns them in an audit.", icon=":material/info:")
for grading, seat in assignments:
    audit, sheets = grading.audit, grading.sheets()
    total, waiting = len(grading.places(seat, sheets)), len(grading.waiting(seat, sheets))
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            done = f"{total - waiting:,} of {total:,} graded" if total else "No case so far"
            st.progress(1 - waiting / total if total else 0, plain(f"{audit.question.text} {done}"))
            if audit.has_images and st.button(
                "Grade on this screen", key=f"grade {audit.id}", type="primary", disabled=not total
            ):
                go("grading", id=audit.id, grader=seat)
        if total:
            with st.expander("Or grade in the PACS") if audit.has_images else st.container():
                in_the_pacs(grading, seat, sheets[seat].grader, fixed=True)
