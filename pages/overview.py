import streamlit as st

from shiftwatch.core.example.study import example_plans
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.surveillance.monitors.signal import title_of
from shiftwatch.core.surveillance.notices.outbox import dismiss_failure, outbox_in
from shiftwatch.core.surveillance.notices.sending import undelivered_text
from shiftwatch.core.surveillance.plans import list_plans
from shiftwatch.core.surveillance.status import PlanStatus, status_of
from shiftwatch.core.surveillance.status_report import levels_of
from shiftwatch.core.verdicts import Level, gravity
from shiftwatch.core.wording import count
from shiftwatch.pages.parts.blocks import badge
from shiftwatch.pages.parts.checks import show_interrupted
from shiftwatch.pages.parts.example import example_controls
from shiftwatch.pages.parts.records import finding_rows
from shiftwatch.pages.parts.runs import run_rows
from shiftwatch.pages.parts.screens import link
from shiftwatch.pages.parts.session import may, workspace
from shiftwatch.pages.parts.text import plain

_FINDINGS_SHOWN = 6
STEPS = (
    (
        "1. Add your data",
        "Images or a table of results: what the device was validated on, and a month from the field.",
        "data",
    ),
    ("2. Make a plan", "Say what the device claims, and at which sites it is watched.", "plans"),
    ("3. Add each month", "See whether it still works, what changed, and what needs a person.", "device"),
)


def device_row(status: PlanStatus) -> None:
    level, headline = status.state
    name, state, monitors = st.container(border=True).columns([3, 5, 4], vertical_alignment="center")
    with name:
        link("device", status.plan.name, plan=status.plan.id)
        latest = f"Latest batch: {status.batches[-1][1].batch}" if status.batches else "No batch yet"
        st.caption(
            plain(
                latest
                + (f". Next one {count(status.days_overdue, 'day')} overdue" if status.days_overdue else "")
            )
        )
    state.markdown(f"{badge(level, level.word)} {plain(headline)}")
    by_level = {
        each: [title_of(monitor).lower() for monitor, own in levels_of(status).items() if own is each]
        for each in Level
    }
    monitors.markdown(
        "  \n".join(
            f"{badge(each, each.word)} :small[{', '.join(own)}]" for each, own in by_level.items() if own
        )
    )


def needing_a_person(statuses: list[PlanStatus]) -> None:
    names = {each.plan.id: each.plan.name for each in statuses}
    found = sorted(
        (finding for status in statuses for finding in status.open_findings),
        key=lambda each: (gravity(each.level), -each.days_overdue(statuses[0].today)),
    )
    if found:
        st.subheader("Needs a person", anchor=False)
        finding_rows(found[:_FINDINGS_SHOWN], names)
    if len(found) > _FINDINGS_SHOWN:
        link("findings", f"All {len(found)} open findings")


def unheard() -> None:
    """What went wrong where nobody was looking."""
    outbox = outbox_in(workspace().home)
    for each in outbox.failing.values():
        text = f"{each.notice.plan}: {each.notice.event} None has succeeded since {moment(each.since)}."
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(plain(text), icon=":material/schedule:")
            if may(Right.MANAGE_PLANS):
                st.button("Dismiss", key=each.notice.key, on_click=dismiss_failure, args=(workspace(), each))
    if waiting := [each for each in outbox.waiting if each.failure]:
        st.warning(plain(undelivered_text(waiting)), icon=":material/notifications_off:")


def first_steps() -> None:
    st.markdown("Does your device still work, and is it still seeing what it was validated on?")
    for column, (title, text, screen) in zip(st.columns(3, border=True), STEPS, strict=True):
        with column:
            st.markdown(f"**{plain(title)}**\n\n{text}")
            link(screen)


show_interrupted()
unheard()
statuses = [status_of(workspace(), plan.id) for plan in list_plans(workspace())]
examples = example_plans(workspace())
if all(status.plan in examples for status in statuses):
    first_steps()
    example_controls()
needing_a_person(statuses)
if statuses:
    st.subheader("Devices", anchor=False)
for status in sorted(statuses, key=lambda each: (each.is_retired, gravity(each.state[0]))):
    device_row(status)
if runs := list_runs(workspace(), most=5):
    st.subheader("Latest runs", anchor=False)
    run_rows(runs, key="latest")
