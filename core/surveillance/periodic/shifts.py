from ...checks.shift.explanation.report import causes_section
from ...render.blocks import Block, Text
from ..status_report import onset
from .period import Period

TITLE = "Shifts and explanations"


def blocks(period: Period) -> list[Block]:
    return [
        block
        for look in period.first_alarms
        if look.images.shift
        for block in (Text(onset(look)), *causes_section(look.images.shift.explanation).blocks)
    ] or [Text("No batch raised an alarm.")]
