from .. import robustness
from ..blocks import Block, Text
from ..common import moment, stand_in_notice
from ..kinds import result_of
from .period import Period

TITLE = "Robustness"


def blocks(period: Period) -> list[Block]:
    if period.robustness is None:
        return [Text("No robustness study of the reference is recorded.")]
    result = result_of(period.robustness)
    run = period.robustness
    source = f"From the latest study of the reference, exploratory run {run.id} of {moment(run.created)}."
    return [
        Text(source),
        robustness.banner(result),
        *stand_in_notice(result.versions),
        *robustness.sections(result)[0].blocks,
    ]
