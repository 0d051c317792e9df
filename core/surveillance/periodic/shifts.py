from ...render.blocks import Block, Lead
from ..look_report import explained, signal_table
from .period import Period

TITLE = "Alarms and changes"


def blocks(period: Period) -> list[Block]:
    """Each as it was first raised. A site's own explanation is the sharper one."""
    signals = [signal for _, signal in period.faults]
    sections = [
        section
        for each in [s for s in signals if s.group and s.shift] or signals
        for section in explained(each)
    ]
    causes = [block for section in sections[:3] for block in (Lead(section.title), *section.blocks)]
    return [signal_table(signals), *causes] if signals else []
