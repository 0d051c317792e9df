from ..blocks import Block, Text
from ..explanation import causes_section
from ..standing import onset
from .period import Period

TITLE = "Shifts and explanations"


def blocks(period: Period) -> list[Block]:
    return [
        block
        for look in period.first_alarms
        if look.shift
        for block in (Text(onset(look)), *causes_section(look.shift.explanation).blocks)
    ] or [Text("No batch raised an alarm.")]
