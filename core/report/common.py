"""Sections and phrases that every kind of run shares."""

from datetime import datetime

from ..runs import Run, SetSummary
from ..wording import capitalised
from .blocks import Block, Lead, Section, Table, Text


def moment(when: datetime) -> str:
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def p_text(pvalue: float) -> str:
    return f"{pvalue:.2g}" if pvalue < 0.01 else f"{pvalue:.3f}"


def share_text(share: float) -> str:
    return f"{100 * share:.3g}%"


def synthetic_notice(sets: list[SetSummary]) -> list[Block]:
    if not any(summary.synthetic for summary in sets):
        return []
    return [
        Text("This uses synthetic data from the example study. It says nothing about any real device.", True)
    ]


def is_stand_in(versions: dict[str, str]) -> bool:
    return "Stand-in model" in versions


def stand_in_notice(versions: dict[str, str]) -> list[Block]:
    if not is_stand_in(versions):
        return []
    return [
        Lead(
            "The model here is a stand-in, trained on the reference's labels. It is not the monitored device."
        )
    ]


def data_section(sets: list[SetSummary]) -> Section:
    reasons = sorted({kind for summary in sets for kind in summary.accounting.skipped})
    rows = [
        ["Name", *(summary.name for summary in sets)],
        ["Images used", *(f"{summary.accounting.used:,}" for summary in sets)],
        ["Patients", *(f"{s.accounting.patients:,}" if s.accounting.patients else "Not given" for s in sets)],
        ["Patients told apart by", *(capitalised(summary.patient_rule or "not given") for summary in sets)],
    ]
    if any(summary.period for summary in sets):
        rows.append(["Period", *(summary.period or "Not given" for summary in sets)])
    for reason in reasons:
        rows.append([f"Excluded: {reason}", *(f"{s.accounting.skipped.get(reason, 0):,}" for s in sets)])
    for cause in sorted({cause for summary in sets for cause in summary.accounting.unreadable}):
        rows.append(
            [f"Of the unreadable: {cause}", *(f"{s.accounting.unreadable.get(cause, 0):,}" for s in sets)]
        )
    if not reasons:
        rows.append(["Excluded", *["None"] * len(sets)])
    return Section(
        "Data and exclusions", [Table(["", *(capitalised(summary.role) for summary in sets)], rows)]
    )


def provenance_section(run: Run, versions: dict[str, str]) -> Section:
    rows = [
        ["Run", run.id],
        ["Recorded", moment(run.created)],
        *([f"Fingerprint of the {summary.role} images", summary.fingerprint] for summary in run.sets),
        *([name, value] for name, value in versions.items()),
    ]
    return Section("Provenance", [Table([], rows)], technical=True)
