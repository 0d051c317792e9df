from ...render.blocks import Block, Lead, Text
from ...verdicts import with_level
from ..status_report import finding_table
from .period import Period

TITLE = "Findings and actions"


def _audits(period: Period, finding: str) -> list[str]:
    return [
        with_level(run.level, run.headline)
        for audit, run in period.audits
        if run and audit.finding == finding
    ]


def blocks(period: Period) -> list[Block]:
    blocks: list[Block] = [
        block
        for finding in period.findings
        for block in (
            Lead(finding.title),
            finding_table(
                finding, period.issued.date(), _audits(period, finding.id), period.attachments[finding.id]
            ),
        )
    ]
    return (
        [*blocks, Text("People wrote the causes, effects and actions; Shiftwatch writes none.", quiet=True)]
        if blocks
        else []
    )
