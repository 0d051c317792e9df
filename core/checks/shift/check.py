from ..contract import Check, Screen
from . import report
from .result import ShiftResult
from .settings import ShiftOptions

SHIFT = Check(
    name="shift",
    title="Shift test",
    folder=__package__,
    options=ShiftOptions,
    result=ShiftResult,
    run_title=lambda _, names: f"{names[1]} against {names[0]}",
    banner=report.banner,
    sections=report.sections,
    rows=report.rows,
    screen=Screen("shift_test", "Shift test", "compare_arrows"),
    purpose="whether the images from the field differ from those that the model was validated on, and how",
)
