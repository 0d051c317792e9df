from ..contract import CaseList, Check, Screen
from . import report
from .result import AuditOptions, AuditResult

AUDIT = Check(
    name="audit",
    title="Audit",
    folder=__package__,
    options=AuditOptions,
    result=AuditResult,
    run_title=lambda options, _: f"Audit of {options.name}",
    banner=report.banner,
    sections=report.sections,
    rows=report.rows,
    cases=CaseList("Cases that the device got wrong", report.wrong_cases),
    screen=Screen("audit", "Audit", "fact_check"),
    purpose="whether a change matters, from the grades of a few cases",
)
