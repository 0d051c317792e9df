"""What one batch under a plan says."""

from ..checks.contract import RunKind
from ..checks.shift.explanation.report import causes_section, mix_section
from ..checks.subgroups.result import METRIC_TITLES
from ..checks.subgroups.verdict import value_text
from ..render.blocks import Banner, Block, Bullets, Figures, Section, Table, Text
from ..render.phrases import p_text
from ..verdicts import with_level
from ..wording import capitalised, count, spoken
from .look import LookResult

METHOD = (
    "At each batch, every recent run of batches is tested against what came before it, so evidence of a lasting "
    "shift adds up. Patients move whole in the permutations. Each batch may spend an equal part of the false-alarm "
    "budget, which keeps the chance of any false alarm over the horizon within it. A verdict rests on no later "
    "batch, and never changes."
)
HEADLINE_METRICS = ("sensitivity", "specificity", "accuracy")


def banner(result: LookResult) -> Banner:
    return Banner(result.leading.level, result.leading.headline, result.leading.message)


def sections(result: LookResult) -> list[Section]:
    images = result.images
    figures = [("p-value", p_text(images.pvalue)), ("Alarm at or below", p_text(images.alarm_line))]
    figures += [(f"Triage: {route}", f"{number:,}") for route, number in result.triage.items()]
    blocks: list[Block] = [Figures(figures)]
    if len(result.signals) > 1:
        said = [
            [capitalised(s.monitor), s.group, with_level(s.level, s.headline), s.message]
            for s in result.signals
        ]
        blocks.append(Table(["Monitor", "Group", "Verdict", "What it found"], said))
    for name, part in result.performance.parts.items() if result.performance else ():
        [found], of = part.sets, f" for {spoken(name)}" if name else ""
        rows = [
            [METRIC_TITLES[e.metric], value_text(e) + (", below the claim" if e.below_claim else "")]
            for e in found.estimates
            if e.metric in HEADLINE_METRICS
        ]
        rows += [["No result", count(found.without_result, part.unit)]] if found.without_result else []
        blocks.append(
            Table([f"On {found.labelled:,} labelled {part.unit}s{of}", "Value (95% interval)"], rows)
        )
    return [
        *([causes_section(images.shift.explanation)] if images.shift else []),
        Section("This batch", blocks),
        *([Section("Points to note", [Bullets(result.notes)])] if result.notes else []),
        *(mix_section(images.shift.explanation, images.shift.unit) if images.shift else []),
        Section(
            "Method",
            [Text(METHOD), Table([], [["Version of the plan", str(result.plan_version)]])],
            technical=True,
        ),
    ]


LOOK = RunKind(name="look", title="Batch under a plan", result=LookResult, banner=banner, sections=sections)
