from ...render.blocks import Block
from .. import status_report
from .period import Period

TITLE = "Device and plan"


def blocks(period: Period) -> list[Block]:
    return [status_report.terms_table(plan) for plan in period.plans]
