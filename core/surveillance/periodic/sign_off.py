"""Who prepared a report and who approved it. The trail has each step, with the report's hash."""

from dataclasses import dataclass
from datetime import datetime

from ...render.blocks import Block, Table, Text
from ...render.phrases import moment
from ...store.actor import Right
from ...store.trail import Event
from .period import Period

TITLE = "Sign-off"
PREPARED, APPROVED = "Prepared", "Approved"
MEANINGS = {
    PREPARED: "Is the author of this report",
    APPROVED: "Has read this report, and approves it",
}


@dataclass(frozen=True)
class SignOff:
    step: str
    who: str
    when: datetime
    meaning: str
    hash: str
    """The SHA-256 of the PDF as it was prepared."""


class SignedOff(Event[SignOff]):
    """Its subject is the report's ID, a space and the step."""

    kind, right = "sign-off", Right.ISSUE_REPORTS


def blocks(period: Period) -> list[Block]:
    return sign_off_blocks(SignOff(PREPARED, period.issuer, period.issued, MEANINGS[PREPARED], ""), None)


def sign_off_blocks(prepared: SignOff, approved: SignOff | None) -> list[Block]:
    rows = [[each.step, each.who, moment(each.when), each.meaning] for each in (prepared, approved) if each]
    about = (
        f"The approval is of the PDF as it was prepared, whose SHA-256 is {prepared.hash}. "
        if approved
        else ""
    )
    return [
        Table(
            ["Step", "By", "When", "Meaning"], rows if approved else [*rows, [APPROVED, "Nobody yet", "", ""]]
        ),
        Text(
            f"{about}The audit trail records each step under the person's sign-in. Shiftwatch claims no compliance "
            "with any rule on electronic signatures.",
            quiet=True,
        ),
    ]
