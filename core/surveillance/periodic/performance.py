from ...checks.notices import stand_in_notice
from ...checks.subgroups import report as subgroups
from ...checks.subgroups import verdict
from ...render.blocks import Block, Text
from .. import status_report
from .period import Period

TITLE = "Subgroups"


def blocks(period: Period) -> list[Block]:
    by_batch = status_report.performance(period.status.looks, period.plans[-1].terms.claimed)
    if period.performance is None:
        return [Text(period.why_no_performance), *by_batch]
    wanted = [section for section in subgroups.sections(period.performance) if not section.technical][:-1]
    return [
        verdict.banner(period.performance),
        *stand_in_notice(period.status.looks[-1][0].sets),
        *(block for section in wanted for block in section.blocks),
        *by_batch,
    ]
