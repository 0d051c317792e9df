from ...render.blocks import Block, Lead, Text
from .. import status_report
from .period import Period

TITLE = "Findings and actions"


def blocks(period: Period) -> list[Block]:
    blocks: list[Block] = [
        block
        for finding in period.status.findings
        for block in (Lead(finding.title), status_report.finding_table(finding))
    ]
    return (
        [*blocks, Text("People wrote these entries; Shiftwatch writes none.", quiet=True)]
        if blocks
        else [Text("None.")]
    )
