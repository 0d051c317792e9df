from ...render.blocks import Block
from ..terms_report import terms_table
from .period import Period

TITLE = "Device and plan"


def blocks(period: Period) -> list[Block]:
    return [terms_table(plan) for plan in period.plans]
