"""The code at the foot of a PDF, which vouches for the trail up to one record."""

import re
from collections.abc import Sequence

from ..errors import InputError
from .trail import Entry, head
from .workspace import Workspace

_LENGTH = 64
_MOST_SLIPS = 8


def trail_anchor(workspace: Workspace) -> str:
    with workspace.reading() as connection:
        number, latest = head(connection)
    return f"Audit trail at record {number}: {latest}"


def code_in(pasted: str) -> str:
    """From the code alone or the whole footer. A viewer may break it with spaces, and add the page's number."""
    text = re.sub(r"page\s*\d+\s*of\s*\d+", " ", pasted.lower())
    code = re.sub(r"[\W_]", "", re.split(r"record\s*[\d,]+\s*:", text)[-1])
    if not re.fullmatch(rf"[0-9a-f]{{{_LENGTH}}}", code):
        fault = f"has {len(code)} characters" if re.fullmatch("[0-9a-f]*", code) else "holds other characters"
        raise InputError(
            f"That code is malformed, so nothing was checked. It must be {_LENGTH} digits and letters from a to f, and "
            f"{fault}. Copy the line that starts with 'Audit trail at record' from the foot of the PDF."
        )
    return code


def record_with(code: str, trail: Sequence[Entry]) -> Entry | None:
    """A rewritten record has a wholly different hash, so one that nearly matches is a slip."""
    if found := next((entry for entry in trail if entry.hash == code), None):
        return found
    for entry in trail:
        if sum(map(str.__ne__, code, entry.hash)) <= _MOST_SLIPS and len(entry.hash) == _LENGTH:
            raise InputError(
                f"That code is nearly that of record {entry.number}, so it is mistyped. Copy it again."
            )
        if entry.kind == "sign-off" and code in entry.value:
            raise InputError(
                "That is a report's own hash. The code for the trail is at the foot of each of its pages."
            )
    return None
