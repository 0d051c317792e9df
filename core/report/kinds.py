"""The kinds of run. Each has a result type, and a module here that says what such a result means."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from ..impact.result import SubgroupResult
from ..plans import LookResult
from ..runs import Run
from ..shift.result import ShiftResult
from ..shift.study_results import PowerResult, RobustnessResult
from ..triage.result import TriageResult
from ..views import AttentionResult
from . import attention, look, power, robustness, shift, subgroups, triage
from .blocks import Banner, Document, Section, Table
from .common import data_section, moment, provenance_section, stand_in_notice, synthetic_notice


@dataclass(frozen=True)
class Kind:
    title: str
    result_type: type
    banner: Callable[[Any], Banner]
    sections: Callable[[Any], list[Section]]
    rows: Callable[[Any], list[Any]] | None = None
    """The result as a table to export: dataclasses or dictionaries."""


KINDS = {
    "shift": Kind("Shift test", ShiftResult, shift.banner, shift.sections, shift.rows),
    "subgroups": Kind(
        "Subgroup performance", SubgroupResult, subgroups.banner, subgroups.sections, subgroups.rows
    ),
    "attention": Kind("Attention maps", AttentionResult, attention.banner, attention.sections),
    "triage": Kind("Triage", TriageResult, triage.banner, triage.sections, triage.rows),
    "robustness": Kind(
        "Robustness", RobustnessResult, robustness.banner, robustness.sections, robustness.rows
    ),
    "power": Kind("Sample size", PowerResult, power.banner, power.sections, power.rows),
    "look": Kind("Batch under a plan", LookResult, look.banner, look.sections),
}


def result_of(run: Run) -> Any:
    return msgspec.json.decode(run.result, type=KINDS[run.kind].result_type)


def document_of(run: Run, decisions: Mapping[str, int] | None = None) -> Document:
    kind, result = KINDS[run.kind], result_of(run)
    own = kind.sections(result)
    sections = [
        Section("", [kind.banner(result), *synthetic_notice(run.sets), *stand_in_notice(result.versions)]),
        *(section for section in own if not section.technical),
        *(
            [Section("Decisions by people", [Table([], [[d, f"{n:,}"] for d, n in decisions.items()])])]
            if decisions
            else []
        ),
        data_section(run.sets),
        *(section for section in own if section.technical),
        provenance_section(run, result.versions),
    ]
    return Document(
        kind.title,
        f"{run.title}. {run.standing}",
        f"Shiftwatch run {run.id}, {moment(run.created)}",
        sections,
    )
