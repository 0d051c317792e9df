from ...checks.notices import stand_in_notice
from ...checks.subgroups import report as subgroups
from ...checks.subgroups import verdict
from ...render.blocks import Block, Lead
from .period import Period

TITLE = "Performance and subgroups"


def blocks(period: Period) -> list[Block]:
    found: list[Block] = []
    for figures in period.versions:
        if figures.performance is None:
            continue
        wanted = [section for section in subgroups.sections(figures.performance) if not section.technical][
            :-1
        ]
        sets = [
            each
            for run, look in period.batches
            if look.plan_version == figures.plan.version
            for each in run.sets
        ]
        found += [
            Lead(f"The period's labelled cases{period.of_version(figures.plan)}"),
            verdict.banner(figures.performance),
            *stand_in_notice(sets),
            *(block for section in wanted for block in section.blocks),
        ]
    return found
