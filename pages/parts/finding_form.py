"""The form of a finding. What a person has typed and not saved is there again when they come back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from shiftwatch.core.errors import InputError
from shiftwatch.core.surveillance.finding import FINDING_FIELDS, Finding
from shiftwatch.core.surveillance.findings import (
    ConflictError,
    SavedInPartError,
    accept_change,
    edit_finding,
    find_finding,
)

from .session import workspace
from .text import plain

_TEXTS = ("root_cause", "benefit_risk", "action")


@dataclass
class Draft:
    drawn: Finding
    """As the form first showed it, so that a save knows which fields were changed here."""
    seen: Finding
    """As the person last saw it, so that a save never replaces text that they have not read."""
    restored: dict[str, Any] = field(default_factory=dict)


@st.cache_resource
def _unsaved(person: str) -> dict[str, tuple[Finding, dict[str, Any]]]:
    """By finding: what it was, and the person's edits. In memory, since the text may name a patient."""
    return {}


def _key(finding: Finding) -> str:
    return f"editing {finding.id} {st.session_state.setdefault('finding turn', 0)}"


def _is_drawn(finding: Finding) -> bool:
    return f"{_key(finding)} owner" in st.session_state


def is_being_edited(finding: Finding) -> bool:
    """The form may hold text that the server has not seen, so it stays even if another person closes the finding."""
    return _is_drawn(finding) or finding.id in _unsaved(workspace().actor.name)


def _draft(current: Finding) -> Draft:
    if not _is_drawn(current):
        drawn, edits = _unsaved(workspace().actor.name).get(current.id, (current, {}))
        st.session_state[f"draft {current.id}"] = Draft(drawn, drawn, edits)
    return st.session_state[f"draft {current.id}"]


def _edits(draft: Draft) -> dict[str, Any]:
    typed = {name: st.session_state[f"{_key(draft.drawn)} {name}"] for name in ("owner", "due", *_TEXTS)}
    return {name: value for name, value in typed.items() if value != getattr(draft.drawn, name)}


def _start_afresh(finding: Finding) -> None:
    _unsaved(workspace().actor.name).pop(finding.id, None)
    st.session_state["finding turn"] += 1
    st.rerun()


def _saving(save: Callable[[], object], draft: Draft) -> None:
    try:
        save()
        st.session_state["finding saved"] = ("success", "Saved.")
    except SavedInPartError as error:
        st.session_state["finding saved"] = ("warning", str(error))
    except InputError as error:
        if isinstance(
            error, ConflictError
        ):  # Now that the other's text was shown, a second save may replace it.
            draft.seen = find_finding(workspace(), draft.seen.id)
        st.error(plain(error), icon=":material/error:")
        return
    _start_afresh(draft.drawn)


@st.fragment  # Leaving a field redraws only this, so no button moves away under the pointer.
def finding_form(current: Finding) -> None:
    draft, unsaved, key = _draft(current), _unsaved(workspace().actor.name), _key(current)

    def keep() -> None:
        # A slow tab may send the fields of a form that a save has replaced, which Streamlit takes for a change.
        if key != _key(current):
            return
        unsaved.pop(current.id, None)
        if edits := _edits(draft):
            unsaved[current.id] = draft.drawn, edits

    def entry(name: str) -> dict[str, Any]:
        start = draft.restored.get(name, getattr(draft.drawn, name))
        return {"value": start, "key": f"{key} {name}", "on_change": keep}

    with st.container(border=True):
        left, right = st.columns(2)
        left.text_input("Owner", **entry("owner"))
        right.date_input("Due date (optional)", format="YYYY-MM-DD", **entry("due"))
        for place, name in zip(st.columns(3), _TEXTS, strict=True):
            place.text_area(FINDING_FIELDS[name], **entry(name))
        with st.container(horizontal=True, vertical_alignment="center"):
            save, close = st.button("Save", type="primary"), st.button("Save and close the finding")
            if draft.restored:
                if st.button("Discard my changes"):
                    _start_afresh(current)
                st.caption("This has text that you typed earlier and have not saved.")
    if save or close:
        _saving(
            partial(edit_finding, workspace(), draft.seen, _edits(draft), close=True if close else None),
            draft,
        )


def acceptance(current: Finding) -> None:
    with st.expander("Accept this change", icon=":material/check:"), st.form("accept", border=False):
        st.markdown(
            "The batches that show it become what is normal, and the plan watches for the next change."
        )
        reason = st.text_area("Why does it do no harm?")
        if st.form_submit_button("Accept the change"):
            draft = _draft(current)
            _saving(partial(accept_change, workspace(), draft.seen, reason), draft)
