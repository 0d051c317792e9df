from ..contract import BEFORE_RELEASE, Check, Screen
from . import report
from .result import PowerResult, SampleSizeOptions

SAMPLE_SIZE = Check(
    name="power",
    title="Sample size",
    folder=__package__,
    options=SampleSizeOptions,
    result=PowerResult,
    run_title=lambda _, names: f"Sample size for {names[0]}",
    banner=report.banner,
    sections=report.sections,
    rows=report.rows,
    screen=Screen("planner", "Planner", "calculate", section=BEFORE_RELEASE),
    purpose="how many patients a batch needs for the shift test to detect this change",
)
