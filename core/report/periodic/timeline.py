from .. import standing
from ..blocks import Block, Table
from ..common import p_text
from .period import Period

TITLE = "Timeline"


def blocks(period: Period) -> list[Block]:
    rows = [
        [result.batch, str(result.day), p_text(result.pvalue), p_text(result.alarm_line), run.headline]
        for run, result in period.standing.looks
    ]
    return [
        standing.timeline(period.looks),
        Table(["Batch", "Dated", "p-value", "Alarm at or below", "Verdict"], rows),
    ]
