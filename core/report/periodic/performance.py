from .. import standing, subgroups
from ..blocks import Block, Text
from ..common import stand_in_notice
from .period import Period

TITLE = "Subgroups"


def blocks(period: Period) -> list[Block]:
    by_batch = standing.performance(period.looks, period.plans[-1].terms.claimed)
    if period.performance is None:
        return [Text(period.why_no_performance), *by_batch]
    wanted = [section for section in subgroups.sections(period.performance) if not section.technical][:-1]
    return [
        subgroups.banner(period.performance),
        *stand_in_notice(period.performance.versions),
        *(block for section in wanted for block in section.blocks),
        *by_batch,
    ]
