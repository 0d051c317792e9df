from ...render.blocks import Block, Table
from .period import Period

TITLE = "Sign-off"


def blocks(period: Period) -> list[Block]:
    return [
        Table(
            ["Role", "Name", "Date", "Signature"],
            [[f"\n{role}\n", "", "", ""] for role in ("Prepared by", "Reviewed by", "Approved by")],
        )
    ]
