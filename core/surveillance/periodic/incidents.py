from ...render.blocks import Block
from ..status_report import incident_table
from .period import Period

TITLE = "Incidents"


def blocks(period: Period) -> list[Block]:
    return [incident_table(period.incidents)] if period.incidents else []
