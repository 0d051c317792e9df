from ...wording import listing
from ..contract import Check, Screen
from . import report, verdict
from .result import SubgroupOptions, SubgroupResult

SUBGROUPS = Check(
    name="subgroups",
    title="Subgroup performance",
    folder=__package__,
    options=SubgroupOptions,
    result=SubgroupResult,
    run_title=lambda _, names: f"Subgroups of {listing(names)}",
    banner=verdict.banner,
    sections=report.sections,
    rows=report.rows,
    judges_scores=True,
    screen=Screen("subgroups", "Subgroups", "groups"),
    purpose="whether the model does worse for some patients, such as those of one site or age",
)
