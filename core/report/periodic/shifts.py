from ..blocks import Block, Text
from ..explanation import causes_section
from .period import Period

TITLE = "Shifts and explanations"


def blocks(period: Period) -> list[Block]:
    """The first alarm of each run of alarms is explained; the rest would say the same again."""
    blocks: list[Block] = []
    for before, result in zip([None, *period.looks], period.looks, strict=False):
        if result.shift and not (before and before.alarm and result.likely_start != result.batch):
            blocks.append(
                Text(
                    f"The alarm at {result.batch}, for a shift that most likely started in {result.likely_start}:"
                )
            )
            blocks += causes_section(result.shift.explanation).blocks
    return blocks or [Text("No batch raised an alarm.")]
