from ..contract import BEFORE_RELEASE, CaseList, Check, Screen
from . import report
from .result import VersionOptions, VersionResult

VERSIONS = Check(
    name="versions",
    title="Comparison of versions",
    folder=__package__,
    options=VersionOptions,
    result=VersionResult,
    run_title=lambda _, names: f"Versions on {' and '.join(dict.fromkeys(names))}",
    banner=report.banner,
    sections=report.sections,
    rows=report.rows,
    cases=CaseList("List the cases that flipped", report.flipped_cases),
    screen=Screen("versions", "Compare versions", "difference", section=BEFORE_RELEASE),
    purpose="whether a new version of the device does at least as well as the old one on the same cases",
)
