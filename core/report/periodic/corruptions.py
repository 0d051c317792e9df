from .. import robustness
from ..blocks import Block, Text
from ..common import moment
from ..kinds import result_of
from .period import Period

TITLE = "Robustness"


def blocks(period: Period) -> list[Block]:
    if period.robustness is None:
        return [Text("No robustness study of the reference is recorded.")]
    result = result_of(period.robustness)
    run = period.robustness
    source = f"From the latest study of the reference, exploratory run {run.id} of {moment(run.created)}."
    return [Text(source), robustness.banner(result), *robustness.sections(result)[0].blocks]
