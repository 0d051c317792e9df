from ...render.blocks import Block, Lead, Text
from ..status_report import finding_table
from .period import Period

TITLE = "Findings and actions"


def blocks(period: Period) -> list[Block]:
    blocks: list[Block] = [
        block
        for finding in period.findings
        for block in (Lead(finding.title), finding_table(finding, period.issued.date()))
    ]
    return (
        [*blocks, Text("People wrote the causes, effects and actions; Shiftwatch writes none.", quiet=True)]
        if blocks
        else []
    )
