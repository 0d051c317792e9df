"""What one batch under a plan says."""

from ..impact.result import METRIC_TITLES
from ..plans import LookResult
from ..verdicts import Level
from .blocks import Banner, Block, Bullets, Figures, Section, Table, Text
from .common import p_text
from .explanation import causes_section, mix_section
from .subgroups import value_text

METHOD = (
    "At each batch, every recent run of batches is tested against what came before it, so evidence of a lasting "
    "shift adds up. Patients move whole in the permutations. Each batch may spend an equal part of the false-alarm "
    "budget, which keeps the chance of any false alarm over the horizon within it. A verdict rests on no later "
    "batch, and never changes."
)
HEADLINE_METRICS = ("sensitivity", "specificity", "accuracy")


def banner(result: LookResult) -> Banner:
    if not result.tested:
        return Banner(
            Level.UNKNOWN,
            "Too few patients to tell",
            "Its images still add to the evidence of later batches.",
        )
    if result.alarm:
        text = (
            f"The images have shifted, most likely starting with the batch '{result.likely_start}'. A shift is not "
            "proof of harm: the finding is the place to record what people conclude."
        )
        return Banner(Level.ALARM, "Shift detected", text)
    return Banner(
        Level.NONE, "No shift detected", "The evidence up to this batch stays below the plan's alarm line."
    )


def sections(result: LookResult) -> list[Section]:
    figures = [("p-value", p_text(result.pvalue)), ("Alarm at or below", p_text(result.alarm_line))]
    figures += [(f"Triage: {route}", f"{number:,}") for route, number in result.triage.items()]
    blocks: list[Block] = [Figures(figures)]
    if result.performance:
        estimates = [e for e in result.performance.sets[0].estimates if e.metric in HEADLINE_METRICS]
        rows = [
            [METRIC_TITLES[e.metric], value_text(e) + ", below the claim" * e.below_claim] for e in estimates
        ]
        blocks.append(
            Table(
                [f"On {result.performance.sets[0].labelled:,} labelled images", "Value (95% interval)"], rows
            )
        )
    return [
        *([causes_section(result.shift.explanation)] if result.shift else []),
        Section("This batch", blocks),
        *([Section("Points to note", [Bullets(result.notes)])] if result.notes else []),
        *(mix_section(result.shift.explanation) if result.shift else []),
        Section(
            "Method",
            [Text(METHOD), Table([], [["Version of the plan", str(result.plan_version)]])],
            technical=True,
        ),
    ]
