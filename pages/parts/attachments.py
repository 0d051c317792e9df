"""The files attached to a finding."""

from functools import partial

import streamlit as st

from shiftwatch.core.cases.limits import ATTACHMENT_BYTES, MEGABYTE
from shiftwatch.core.errors import InputError
from shiftwatch.core.render.phrases import moment
from shiftwatch.core.store.actor import Right
from shiftwatch.core.store.attachments import Attachments
from shiftwatch.core.surveillance.finding import Finding

from .downloads import file_button
from .screens import explained
from .session import may, workspace
from .text import plain


def attachments(finding: Finding) -> None:
    store = Attachments(workspace())
    attached = store.of(finding.id)
    if attached or may(Right.DECIDE):
        st.subheader("Attachments", anchor=False)
    for each in attached:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(each.name), width="content")
            st.caption(plain(f"{max(each.size / 1000, 1):,.0f} kB, by {each.who}, {moment(each.created)}"))
            file_button("Download it", partial(store.content, each), each.name, each.id)
            if may(Right.DECIDE):
                with st.popover("Remove", key=f"remove {each.id}"):
                    st.markdown("This cannot be undone. The audit trail keeps that it was there.")
                    st.button(
                        "Remove the file",
                        key=f"sure {each.id}",
                        on_click=explained(store.delete),
                        args=(each,),
                    )
    if may(Right.DECIDE):
        _upload(store, finding)


def _upload(store: Attachments, finding: Finding) -> None:
    turn = st.session_state.setdefault("attachment turn", 0)
    uploads = st.file_uploader(
        "Files to attach",
        accept_multiple_files=True,
        key=f"attach {turn}",
        max_upload_size=ATTACHMENT_BYTES // MEGABYTE,
    )
    if uploads and st.button("Attach", type="primary"):
        refused = []
        for upload in uploads:
            try:
                store.add(finding.id, upload.name, upload)
            except InputError as error:
                refused.append(str(error))
        st.session_state["attachment turn"], st.session_state["not attached"] = turn + 1, refused
        st.rerun()
    for message in st.session_state.pop("not attached", ()):
        st.error(plain(message), icon=":material/error:")
