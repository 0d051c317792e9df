"""What one look under a plan says."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

from ..checks.contract import RunKind
from ..checks.shift.explanation.report import causes_section, mix_section
from ..checks.subgroups.result import METRIC_TITLES
from ..checks.subgroups.verdict import value_text
from ..render.blocks import Banner, Block, Figures, Section, Table, Text, points_to_note
from ..render.phrases import p_text
from ..verdicts import Level, gravity, with_level
from ..wording import capitalised, count, listing, spoken
from .look import LookResult
from .monitors.signal import SITE, Signal, title_of

METHOD = (
    "At each batch, every monitor tests the recent runs of batches, for all cases and for each site, so evidence of a "
    "lasting change adds up. Patients are the unit. All monitors, sites and batches share one false-alarm budget, "
    "which keeps the chance of any false alarm or change over the horizon within it. A look never changes once it is "
    "recorded: late labels cause a new one."
)
_MOST_NAMED = 6


def banner(result: LookResult) -> Banner:
    if (leading := result.leading) is None:
        return Banner(Level.UNKNOWN, "Nothing was tested")
    if leading.level.needs_a_person:
        others = sum(each.level.needs_a_person for each in result.signals) - 1
        more = f" The look raised {count(others, 'other signal')} too." if others else ""
        return Banner(leading.level, leading.title, leading.message + more)
    if len(result.signals) == 1:
        return Banner(leading.level, leading.title, leading.message)
    if leading.level is Level.NONE:
        return Banner(Level.NONE, "No monitor found a fault")
    lacking = dict.fromkeys(
        title_of(each.monitor).lower() for each in result.signals if each.level is Level.UNKNOWN
    )
    return Banner(
        Level.UNKNOWN, "No alarm, but some evidence is lacking", f"See below for {listing(lacking)}."
    )


def signal_table(signals: Sequence[Signal]) -> Table:
    """The gravest first. Groups that need no person share a row for each thing that is said of them."""
    alike = defaultdict(list)
    for each in sorted(signals, key=lambda each: (gravity(each.level), bool(each.group))):
        alone = each.level.needs_a_person or not each.group
        alike[
            each.monitor,
            each.level,
            each.headline,
            (each.attribute, each.group, each.topic) if alone else None,
        ].append(each)
    rows = []
    for (monitor, level, headline, _), own in alike.items():
        names = listing((_group(each) for each in own), most=_MOST_NAMED)
        rows.append(
            [
                title_of(monitor),
                names,
                with_level(level, headline),
                own[0].message if len(own) == 1 else "",
            ]
        )
    return Table(["Monitor", "Cases", "Verdict", "What it found"], rows, widths=(2, 2, 4, 6))


def _group(signal: Signal) -> str:
    return (
        signal.group or "All"
        if signal.attribute in ("", SITE)
        else f"{capitalised(signal.attribute)} {signal.group}"
    )


def explained(signal: Signal) -> list[Section]:
    if not signal.shift:
        return []
    section = causes_section(signal.shift.explanation)
    return [Section(section.title + signal.where, section.blocks)]


def sections(result: LookResult) -> list[Section]:
    shift = next((each.shift for each in result.signals if each.shift), None)
    causes = [section for each in result.signals for section in explained(each)]
    routes = [(f"Triage: {route}", f"{number:,}") for route, number in result.triage.items()]
    said: list[Block] = [signal_table(result.signals), *([Figures(routes)] if routes else [])]
    return [
        *(
            [Section("What the monitors say", said), *causes]
            if result.inputs
            else [*causes, _format_2(result, routes)]
        ),
        *points_to_note(result.notes),
        *(mix_section(shift.explanation, shift.unit) if shift else []),
        _method(result),
    ]


def _method(result: LookResult) -> Section:
    chances = [
        [title_of(each.monitor), each.headline, p_text(each.pvalue), p_text(each.alarm_line)]
        for each in result.signals
        if each.alarm_line and not each.group and each.pvalue < 1
    ]
    blocks: list[Block] = [Text(METHOD)] if result.inputs else []
    blocks.append(Table([], [["Version of the plan", str(result.plan_version)]]))
    blocks += [Table(["Monitor", "Verdict", "p-value", "Signal at or below"], chances)] if chances else []
    return Section("Method", blocks, technical=True)


def _format_2(result: LookResult, routes: list[tuple[str, str]]) -> Section:
    """Images were its only monitor."""
    [images] = result.signals
    blocks: list[Block] = [
        Figures(
            [("p-value", p_text(images.pvalue)), ("Alarm at or below", p_text(images.alarm_line)), *routes]
        )
    ]
    for name, part in result.performance.parts.items() if result.performance else ():
        [found], of = part.sets, f" for {spoken(name)}" if name else ""
        rows = [
            [METRIC_TITLES[e.metric], value_text(e) + (", below the claim" if e.below_claim else "")]
            for e in found.estimates
            if e.metric in ("sensitivity", "specificity", "accuracy")
        ]
        blocks.append(
            Table([f"On {found.labelled:,} labelled {part.unit}s{of}", "Value (95% interval)"], rows)
        )
    return Section("This batch", blocks)


def _rows(result: LookResult) -> list[dict[str, object]]:
    return [
        {k: v for k, v in asdict(replace(each, shift=None)).items() if k not in ("shift", "span")}
        for each in result.signals
    ]


LOOK = RunKind(
    name="look", title="Look under a plan", result=LookResult, banner=banner, sections=sections, rows=_rows
)
