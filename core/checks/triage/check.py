from ..contract import Check, Screen
from . import report
from .result import TriageOptions, TriageResult

TRIAGE = Check(
    name="triage",
    title="Triage",
    folder=__package__,
    options=TriageOptions,
    result=TriageResult,
    run_title=lambda _, names: f"Triage of {names[1]}",
    banner=report.banner,
    sections=report.sections,
    rows=report.rows,
    screen=Screen("triage", "Triage", "alt_route"),
    purpose="which images are too unusual to leave to the model, and need a person",
)
