"""A record of the audit trail in words."""

from collections.abc import Iterator
from typing import Any

import msgspec

from ..store.trail import Entry
from ..surveillance.finding import FINDING_FIELDS
from ..surveillance.periodic.sign_off import SignedOff
from ..wording import capitalised, spoken

_BOOKKEEPING = (
    "fingerprint",
    "created",
    "author",
    "closed",
    "closed_by",
    "closed_after_look",
    "accounting",
    "seal",
    "sealed_late",
    "span",
    "monitors",
)
_TITLES = FINDING_FIELDS | {
    "alpha": "False-alarm budget",
    "method": "Test",
    "reference": "Reference (ID)",
    "positive": "Counts as positive",
    "positive_from": "Positive from grade",
    "threshold": "Operating point",
    "corrections": "Corrections to its patients or columns",
    "one_per_patient": "Each image is a different patient",
}


def what_changed(entry: Entry) -> str:
    """Each field that differs from the subject's earlier record, with what it was before."""
    before, after = msgspec.json.decode(entry.earlier), msgspec.json.decode(entry.value)
    if entry.kind == SignedOff.kind:
        return f"{after['meaning']}\nSHA-256: {after['hash']}"
    if before is None or after is None or (isinstance(after, dict) and "sealed_late" in after):
        return ""
    return "\n".join(_differences("", before, after))


def _differences(name: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            if key not in _BOOKKEEPING:
                yield from _differences(key, before.get(key), after.get(key))
    elif before != after:
        yield f"{_TITLES.get(name) or capitalised(spoken(name)) or 'Value'}: {_shown(after)} (was {_shown(before)})"


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "empty"
        if value in (None, "", [])
        else ", ".join(str(each.get("text", "") if isinstance(each, dict) else each) for each in value)
        if isinstance(value, list)
        else str(value)
    )
