from ...wording import listing
from ..contract import BEFORE_RELEASE, Check, Screen
from . import report
from .result import STUDIES, RobustnessOptions, RobustnessResult

ROBUSTNESS = Check(
    name="robustness",
    title="Robustness",
    folder=__package__,
    options=RobustnessOptions,
    result=RobustnessResult,
    run_title=lambda options, names: f"{STUDIES[options.study]}: {listing(names)}",
    banner=report.banner,
    sections=report.sections,
    rows=report.rows,
    screen=Screen("robustness", "Robustness", "grid_on", section=BEFORE_RELEASE),
    purpose="how far faults such as blur, or a real deployment, move the images of each class",
)
