from ..contract import Check, Screen
from . import report
from .result import AttentionOptions, AttentionResult

ATTENTION = Check(
    name="attention",
    title="Attention maps",
    folder=__package__,
    options=AttentionOptions,
    result=AttentionResult,
    run_title=lambda _, names: f"Maps of {' beside '.join(reversed(names))}",
    banner=report.banner,
    sections=report.sections,
    screen=Screen("attention", "Attention", "visibility"),
    purpose="which parts of an image the model looks at, or which parts set the two sets apart",
)
