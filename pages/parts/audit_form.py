"""Choose what to audit and how many cases, and draw them."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from shiftwatch.core.cases.columns import has_outputs
from shiftwatch.core.cases.groups import groupable_columns, groups_of
from shiftwatch.core.checks.audit.frame import FEWEST_CASES, MOST_CASES
from shiftwatch.core.checks.audit.sizing import GOALS, USUAL_POINTS, Proposal, propose, usual_goal
from shiftwatch.core.checks.audit.stored import Audits, Subject
from shiftwatch.core.checks.audit.subjects import SetChoices, subject_of_set
from shiftwatch.core.render.blocks import Section
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.stored_set import StoredSet
from shiftwatch.core.surveillance.audits import (
    USUAL_BATCHES,
    batches_of_finding,
    condition_of,
    conditions_watched,
    subject_of_finding,
    subject_of_plan,
)
from shiftwatch.core.surveillance.finding import Finding
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.core.wording import capitalised, count, spoken

from . import choices, jobs, needs
from .blocks import Painter
from .judging import claims_choice, task_for
from .screens import go, link
from .session import may, stored_sets, workspace
from .text import plain

SCREEN = "audit"
_CHANGED = "Images that are unlike the reference"
type Preparation = tuple[object, Callable[[], Subject]]
"""All that the subject depends on, and the work that makes it."""


def _condition_choice(conditions: list[str], key: str) -> str:
    if len(conditions) < 2:
        return ""
    return st.selectbox(
        "Condition", conditions, 0, lambda name: capitalised(spoken(name)), f"audited {key}", width=320
    )


def of_a_finding(finding: Finding) -> Preparation:
    link("finding", finding.title, id=finding.id)
    status = status_of(workspace(), finding.plan)
    names = dict(enumerate((look.batch for _, look in batches_of_finding(status, finding)), 1))
    with st.container(horizontal=True):
        batches = None
        if len(names) > 1:
            title = plain(f"From the batch '{names[1]}' to")
            batches = st.selectbox(title, names, len(names) - 1, names.__getitem__, width=320)
        condition = condition_of(finding) or _condition_choice(
            conditions_watched(workspace(), status), finding.id
        )
    work = partial(subject_of_finding, workspace(), finding, batches, condition)
    return (finding.id, batches, condition, len(status.looks)), work


def of_a_plan(status: PlanStatus) -> Preparation | None:
    link("device", status.plan.name, plan=status.plan.id)
    if not (most := len(status.current_batches)):
        st.info("This version of the plan has no batch yet.", icon=":material/info:")
        return None
    with st.container(horizontal=True):
        batches = st.number_input(
            "How many of the latest batches", 1, most, min(USUAL_BATCHES, most), width=320
        )
        condition = _condition_choice(conditions_watched(workspace(), status), status.plan.id)
    work = partial(subject_of_plan, workspace(), status, batches, condition)
    return (status.plan.id, batches, condition, len(status.looks)), work


def of_a_set(sets: list[StoredSet]) -> Preparation | None:
    left, middle, right = st.columns(3)
    with left:
        audited = choices.choose_set("deployment", sets, "Set to audit")
    with middle:
        reference = choices.choose_optional_set("reference", sets, "Reference set (optional)", unless=audited)
    with right:
        model = choices.choose_model()
    if not needs.are_ready(audited, reference):
        return None
    opened = [stored_sets().open(stored) for stored in (reference, audited) if stored]
    table = opened[-1].by_case().table
    if not (model or has_outputs(table)):
        st.info("This needs the device's scores or decisions, or a model.", icon=":material/info:")
        link("model", "Add the model's weights")
        return None
    left, middle, right = st.columns(3)
    task = task_for(opened, model, f"audit {audited.id}", left, one=True)
    both = reference is not None and reference.has_images and audited.has_images
    column = middle.selectbox(
        "Concentrate on",
        [*groupable_columns(table), *([_CHANGED] if both else [])],
        None,
        lambda name: capitalised(spoken(name)),
        placeholder="No part in particular",
    )
    groups = []
    if column and column != _CHANGED:
        groups = right.multiselect(
            "Its groups", groups_of(table[column]).cat.categories, key=f"{audited.id} {column}"
        )
    if task is None:
        return None
    task, claimed = claims_choice(task, "claim")
    chosen = SetChoices(
        audited.id,
        reference.id if reference else "",
        model.id if model else "",
        task,
        claimed,
        {column: groups} if column and groups else {},
        column == _CHANGED,
    )
    return (chosen, audited, reference, model), partial(subject_of_set, workspace(), chosen)


def _prepared(preparation: Preparation, *, at_once: bool) -> Subject | None:
    """Scoring and looking at images can take long, so it is a job."""
    depends_on, work = preparation
    if finished := jobs.follow(SCREEN):
        st.session_state["audit subject"] = finished
    made_for, subject = st.session_state.get("audit subject", (None, None))
    if made_for == depends_on or jobs.is_awaited(SCREEN):
        return subject if made_for == depends_on else None
    untried = at_once and st.session_state.get("audit tried") != depends_on
    if untried or st.button("Propose a size", type="primary", icon=":material/play_arrow:"):
        st.session_state["audit tried"] = depends_on
        jobs.start("Preparing the audit", SCREEN, lambda: (depends_on, work()), depends_on)
    return None


def _proposal(subject: Subject) -> Proposal:
    with st.container(horizontal=True):
        start = list(GOALS).index(usual_goal(subject.frame, subject.claims))
        goal = st.selectbox("What should it settle?", GOALS, start, GOALS.__getitem__, width=380)
        points = None
        if goal in USUAL_POINTS:
            title = "A fall of (points)" if goal == "harm" else "To within (points)"
            points = st.number_input(title, 1, 50, USUAL_POINTS[goal], width=200)
    made_for, proposal = st.session_state.get("audit proposal", (None, None))
    if made_for != (subject, goal, points):
        with st.spinner("Playing the audit through"):
            proposal = propose(subject.frame, subject.claims, goal, points)
        st.session_state["audit proposal"] = (subject, goal, points), proposal
    Painter("proposal").sections([Section("", proposal.blocks())])
    return proposal


def draw_form(preparation: Preparation, *, at_once: bool = True, usual_size: int | None = None) -> None:
    """With `usual_size`, no size is proposed."""
    if not may(Right.RUN_CHECKS) or (subject := _prepared(preparation, at_once=at_once)) is None:
        return
    frame = subject.frame
    st.markdown(plain(subject.describe()))
    most = min(len(frame.table), MOST_CASES)
    size = min(usual_size or _proposal(subject).size, most)
    question = st.text_input(
        "The question for the graders, if you want to word it", placeholder=frame.question.text
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Cases to grade", min(FEWEST_CASES, most), most, size, 10, width=200)
        two = st.toggle("A second grader, with a tie-break")
        if st.button(f"Draw {count(size, 'case')}", type="primary", icon=":material/casino:"):
            del st.session_state["audit subject"]
            st.session_state.pop("audit tried", None)
            go(SCREEN, id=Audits(workspace()).start(subject.asking(question), size, graders=1 + two).id)
    st.caption("The draw is recorded before anyone grades a case.")
