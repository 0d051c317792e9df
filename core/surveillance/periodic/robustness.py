from ...checks.notices import stand_in_notice
from ...checks.robustness import report as robustness
from ...checks.robustness.check import ROBUSTNESS
from ...render.blocks import Block, Text
from ...render.phrases import moment
from .period import Period

TITLE = "Robustness"


def blocks(period: Period) -> list[Block]:
    if period.robustness is None:
        return []
    result = ROBUSTNESS.result_of(period.robustness)
    run = period.robustness
    source = f"From the latest study of the reference, exploratory run {run.id} of {moment(run.created)}."
    return [
        Text(source),
        robustness.banner(result),
        *stand_in_notice(run.sets),
        *robustness.sections(result)[0].blocks,
    ]
