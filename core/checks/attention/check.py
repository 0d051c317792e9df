from ..contract import Check, Screen
from . import report
from .result import AttentionOptions, AttentionResult

ATTENTION = Check(
    name="attention",
    title="Attention maps",
    folder=__package__,
    options=AttentionOptions,
    result=AttentionResult,
    run_title=lambda options, names: (
        f"Corrupted images of {names[0]}" if options.corruptions else f"Maps of {names[1]} beside {names[0]}"
    ),
    banner=report.banner,
    sections=report.sections,
    screen=Screen("attention", "Attention", "visibility"),
    purpose="which parts of an image the model looks at, or which parts set the two sets apart",
)
