"""The kinds of recorded run, and the document that each makes."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Any

from ..cases.accounting import OTHER_OBJECTS, SET_ASIDE
from ..checks.catalogue import CHECKS
from ..checks.contract import RunKind
from ..checks.notices import notices, whose_scores
from ..networks.model_settings import model_named_in
from ..render.blocks import Document, Section, Table
from ..render.phrases import moment
from ..store.run import Run, SetSummary
from ..surveillance.look_report import LOOK
from ..wording import capitalised, count

KINDS: dict[str, RunKind[Any]] = {**CHECKS, LOOK.name: LOOK}
_SETS_A_TABLE = 4


def document_of(run: Run, decisions: Mapping[str, int] | None = None) -> Document:
    kind = KINDS[run.kind]
    own = kind.sections(result := kind.result_of(run))
    decided = [[decision, f"{number:,}"] for decision, number in (decisions or {}).items()]
    whose = [whose_scores(result.versions)] if kind.judges_scores or model_named_in(result.versions) else []
    sections = [
        Section("", [kind.banner(result), *whose, *notices(run.sets)]),
        *(section for section in own if not section.technical),
        *([Section("Decisions by people", [Table([], decided)])] if decided else []),
        Section("Data and exclusions", [_data_table(some) for some in batched(run.sets, _SETS_A_TABLE)]),
        *(section for section in own if section.technical),
        _provenance_section(run, result.versions),
    ]
    footer = f"Shiftwatch run {run.id}, {moment(run.created)}"
    return Document(kind.title, f"{run.title}. {run.scope}", footer, sections)


def _data_table(sets: Sequence[SetSummary]) -> Table:
    reasons = sorted({kind for summary in sets for kind in summary.accounting.skipped})
    rows = [
        ["Name", *(summary.name for summary in sets)],
        ["Used", *(count(summary.accounting.used, summary.accounting.unit) for summary in sets)],
        ["Patients", *(f"{s.accounting.patients:,}" if s.accounting.patients else "Not given" for s in sets)],
        ["Patients told apart by", *(capitalised(summary.patient_rule or "not given") for summary in sets)],
    ]
    if any(summary.period for summary in sets):
        rows.append(["Period", *(summary.period or "Not given" for summary in sets)])
    for reason in reasons:
        why = "Set aside" if reason in SET_ASIDE else "No image" if reason in OTHER_OBJECTS else "Excluded"
        rows.append([f"{why}: {reason}", *(f"{s.accounting.skipped.get(reason, 0):,}" for s in sets)])
    for cause in sorted({cause for summary in sets for cause in summary.accounting.unreadable}):
        rows.append(
            [f"Of the unreadable: {cause}", *(f"{s.accounting.unreadable.get(cause, 0):,}" for s in sets)]
        )
    if not reasons:
        rows.append(["Excluded", *["None"] * len(sets)])
    return Table(["", *(capitalised(summary.role) for summary in sets)], rows)


def _provenance_section(run: Run, versions: dict[str, str]) -> Section:
    rows = [
        ["Run", run.id],
        ["Recorded", moment(run.created)],
        *([f"Fingerprint of the {summary.role} set", summary.fingerprint] for summary in run.sets),
        *([name, value] for name, value in versions.items()),
    ]
    return Section("Provenance", [Table([], rows)], technical=True)
