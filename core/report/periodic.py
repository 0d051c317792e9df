"""The periodic report. To add a section, write a function of the period and put it in SECTIONS."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime

from ..impact.result import SubgroupResult
from ..plans import LookResult, Plan, Standing
from ..runs import Run, Status
from ..shift.methods import METHODS
from ..wording import count
from . import look, robustness, standing, subgroups
from .blocks import Banner, Block, Bullets, Document, Figures, Lead, Section, Table, Text
from .common import moment, p_text, stand_in_notice, synthetic_notice
from .explanation import causes_section
from .kinds import result_of


@dataclass(frozen=True)
class Period:
    standing: Standing
    """With the period's looks and findings only."""
    start: date
    end: date
    issued: datetime
    issuer: str
    performance: SubgroupResult | None
    why_no_performance: str
    robustness: Run | None
    trail_problems: list[str]

    @property
    def looks(self) -> list[LookResult]:
        return [result for _, result in self.standing.looks]

    @property
    def plans(self) -> list[Plan]:
        used = {result.plan_version for result in self.looks}
        return [plan for plan in self.standing.versions if plan.version in used]


def _summary(period: Period) -> list[Block]:
    alarms, still_open = sum(result.alarm for result in period.looks), len(period.standing.open_findings)
    headline = (
        f"{alarms} of {len(period.looks)} batches raised an alarm"
        if alarms
        else "No shift detected in this period"
    )
    text = f"Findings: {len(period.standing.findings)}, of which {still_open} open. A shift is not proof of harm."
    sets = [summary for run, _ in period.standing.looks for summary in run.sets]
    images = sum(run.sets[-1].accounting.used for run, _ in period.standing.looks)
    figures = {"Batches": len(period.looks), "Images": images, "Alarms": alarms, "Open findings": still_open}
    status = Status.ALERT if still_open else Status.CAUTION if alarms else Status.CLEAR
    return [
        Banner(status, headline, text if period.standing.findings else ""),
        *synthetic_notice(sets),
        *stand_in_notice(period.looks[-1].versions),
        Figures([(name, f"{number:,}") for name, number in figures.items()]),
        *(
            [Lead(f"Subgroups: {subgroups.banner(period.performance).headline.lower()}.")]
            if period.performance
            else []
        ),
        Text(
            "This report is evidence for a periodic safety update report (Regulation (EU) 2017/745, "
            "articles 83 to 86). "
            "It is not one, and it does not show that a device complies with any regulation."
        ),
    ]


def _device(period: Period) -> list[Block]:
    return [standing.terms_table(plan) for plan in period.plans]


def _data(period: Period) -> list[Block]:
    rows = []
    references = {run.sets[0].fingerprint: run.sets[0] for run, _ in period.standing.looks}
    for summary in (*references.values(), *(run.sets[-1] for run, _ in period.standing.looks)):
        excluded = "; ".join(f"{number:,} {kind}" for kind, number in summary.accounting.skipped.items())
        name = f"Reference: {summary.name}" if summary.role == "reference" else summary.name
        rows.append(
            [name, f"{summary.accounting.used:,}", f"{summary.accounting.patients:,}", excluded or "None"]
        )
    notes = [f"{result.batch}: {note}" for result in period.looks for note in result.notes]
    return [Table(["Set", "Images", "Patients", "Excluded"], rows), Bullets(notes)]


def _timeline(period: Period) -> list[Block]:
    rows = [
        [result.batch, str(result.day), p_text(result.pvalue), p_text(result.alarm_line), run.headline]
        for run, result in period.standing.looks
    ]
    return [
        standing.timeline(period.looks),
        Table(["Batch", "Dated", "p-value", "Alarm at or below", "Verdict"], rows),
    ]


def _shifts(period: Period) -> list[Block]:
    """The first alarm of each run of alarms is explained; the rest would say the same again."""
    blocks: list[Block] = []
    for before, result in zip([None, *period.looks], period.looks, strict=False):
        if result.shift and not (before and before.alarm and result.likely_start != result.batch):
            blocks.append(
                Text(
                    f"The alarm at {result.batch}, for a shift that most likely started in {result.likely_start}:"
                )
            )
            blocks += causes_section(result.shift.explanation).blocks
    return blocks or [Text("No batch raised an alarm.")]


def _subgroups(period: Period) -> list[Block]:
    by_batch = standing.performance(period.looks, period.plans[-1].terms.claimed)
    if period.performance is None:
        return [Text(period.why_no_performance), *by_batch]
    wanted = [section for section in subgroups.sections(period.performance) if not section.technical][:-1]
    return [
        subgroups.banner(period.performance),
        *(block for section in wanted for block in section.blocks),
        *by_batch,
    ]


def _triage(period: Period) -> list[Block]:
    totals = sum((Counter(result.triage) for result in period.looks), Counter[str]())
    if not totals:
        return [Text("No batch was triaged.")]
    text = (
        f"Of {count(totals.total(), 'image')}, triage would send {totals['review']:,} to a person "
        f"and discard {totals['discard']:,}."
    )
    return [Text(text), *standing.triage_rates(period.looks)]


def _robustness(period: Period) -> list[Block]:
    if period.robustness is None:
        return [Text("No robustness study of the reference is recorded.")]
    result = result_of(period.robustness)
    run = period.robustness
    source = f"From the latest study of the reference, exploratory run {run.id} of {moment(run.created)}."
    return [Text(source), robustness.banner(result), *robustness.sections(result)[0].blocks]


def _findings(period: Period) -> list[Block]:
    blocks: list[Block] = [
        block
        for finding in period.standing.findings
        for block in (Lead(finding.title), standing.finding_table(finding))
    ]
    return (
        [*blocks, Text("People wrote these entries; Shiftwatch writes none.", quiet=True)]
        if blocks
        else [Text("None.")]
    )


def _methods(period: Period) -> list[Block]:
    limits = [
        "No alarm does not mean no shift: a small one can go unseen, and so can a change that images do not show.",
        "The false-alarm budget holds if patients are identified correctly, and are independent of each other.",
        "Causes are leads, ranked by how well they fit. Estimates from images assume that each group "
        "still looks as it did.",
        "Performance rests on the labelled images, and stands for the rest only if those were chosen at random.",
    ]
    tests = dict.fromkeys(METHODS[plan.terms.method].summary for plan in period.plans)
    return [*map(Text, tests), Text(look.METHOD), Bullets(limits)]


def _provenance(period: Period) -> list[Block]:
    used = dict.fromkeys(item for result in period.looks for item in result.versions.items())
    check = " ".join(period.trail_problems[:5]) or "No record was edited, removed or reordered."
    rows = [
        ["Issued", f"By {period.issuer} on {moment(period.issued)}"],
        ["Check of the audit trail", check],
        *map(list, used),
        ["Runs", ", ".join(run.id for run, _ in period.standing.looks)],
    ]
    return [Table([], rows)]


def _sign_off(period: Period) -> list[Block]:
    return [
        Table(
            ["Role", "Name", "Date", "Signature"],
            [[f"\n{role}\n", "", "", ""] for role in ("Prepared by", "Reviewed by", "Approved by")],
        )
    ]


SECTIONS: dict[str, Callable[[Period], list[Block]]] = {
    "Summary": _summary,
    "Device and plan": _device,
    "Data and exclusions": _data,
    "Timeline": _timeline,
    "Shifts and explanations": _shifts,
    "Subgroups": _subgroups,
    "Triage": _triage,
    "Robustness": _robustness,
    "Findings and actions": _findings,
    "Methods and limits": _methods,
    "Provenance": _provenance,
    "Sign-off": _sign_off,
}


def document_of(period: Period) -> Document:
    device = period.plans[-1].terms.device
    subtitle = f"{device.name} {device.model_version}, {device.manufacturer}. {period.start} to {period.end}"
    sections = [Section(title, blocks(period)) for title, blocks in SECTIONS.items()]
    return Document(
        "Periodic surveillance report",
        subtitle,
        f"Shiftwatch, {moment(period.issued)}",
        sections,
        contents=True,
    )
