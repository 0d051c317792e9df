from .. import standing
from ..blocks import Block
from .period import Period

TITLE = "Device and plan"


def blocks(period: Period) -> list[Block]:
    return [standing.terms_table(plan) for plan in period.plans]
