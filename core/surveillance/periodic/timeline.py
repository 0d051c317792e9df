from ...render.blocks import Block, Table
from ...render.phrases import p_text
from .. import status_report
from .period import Period

TITLE = "Timeline"


def blocks(period: Period) -> list[Block]:
    rows = [
        [
            result.batch,
            str(result.day),
            p_text(result.images.pvalue),
            p_text(result.images.alarm_line),
            run.headline,
        ]
        for run, result in period.status.looks
    ]
    return [
        status_report.timeline(period.looks),
        Table(["Batch", "Dated", "p-value", "Alarm at or below", "Verdict"], rows),
    ]
