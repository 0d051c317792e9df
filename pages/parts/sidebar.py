"""Beside every screen: who is signed in, and the queue of jobs."""

import streamlit as st

from shiftwatch.core.store import jobs
from shiftwatch.core.store.actor import Right

from .components import shipped_component
from .session import guest, may, server_access, workspace
from .text import plain

_SECONDS = 3


def show_sidebar() -> None:
    access = server_access()
    with st.sidebar:
        if access.is_shared:
            name, role, _ = guest()
            st.caption(f"Signed in as  \n**{plain(name)}**  \n{role.label}")
            data = {"name": name, "role": role, "base": access.base, "can_sign_out": access.can_sign_out}
            shipped_component("sign_in", "watch")(key="sign-in", data=data)
        # Alone on a machine, no job begins unseen, so nothing needs to be watched for.
        if may(Right.READ) and (access.is_shared or jobs.queue()):
            _queue()


@st.fragment(run_every=_SECONDS)
def _queue() -> None:
    if queue := jobs.queue():
        st.markdown("**Jobs**")
    for job in queue:
        whose = f", by {job.owner}" if server_access().is_shared else ""
        st.progress(
            job.fraction,
            f":small[{plain(job.title + whose)}: {plain('Cancelling' if job.cancelled else job.stage)}]",
        )
        if workspace().actor.is_called(job.owner) and not job.cancelled:
            st.button(
                "Stop this job",
                f"stop {job.id}",
                on_click=jobs.cancel,
                args=(workspace(), job),
                type="tertiary",
            )
