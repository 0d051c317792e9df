from ...checks.notices import notices
from ...checks.subgroups.verdict import banner
from ...render.blocks import Banner, Block, Bullets, Figures, Text
from ...verdicts import Level
from ...wording import count
from ..status_report import alarm_sentences
from .period import Period

TITLE = "Summary"


def blocks(period: Period) -> list[Block]:
    alarms, still_open = sum(result.alarm for result in period.looks), len(period.status.open_findings)
    headline = (
        f"{alarms} of {count(len(period.looks), 'batch')} raised an alarm"
        if alarms
        else "No shift detected in this period"
    )
    findings = count(len(period.status.findings), "finding")
    text = f"{findings}, {still_open or 'none'} still open. A shift is not proof of harm."
    sets = [summary for run, _ in period.status.looks for summary in run.sets]
    images = sum(run.sets[-1].accounting.used for run, _ in period.status.looks)
    figures = {
        "Batches": len(period.looks),
        f"{sets[0].accounting.unit.capitalize()}s": images,
        "Alarms": alarms,
        "Open findings": still_open,
    }
    level = Level.ALARM if still_open else Level.CHANGE if alarms else Level.NONE
    return [
        Banner(level, headline, text if period.status.findings else ""),
        *notices(sets),
        Figures([(name, f"{number:,}") for name, number in figures.items()]),
        Bullets(_main_points(period)),
        Text(
            "This report is evidence for a periodic safety update report (Regulation (EU) 2017/745, "
            "articles 83 to 86). "
            "It is not one, and it does not show that a device complies with any regulation."
        ),
    ]


def _main_points(period: Period) -> list[str]:
    points = [" ".join(alarm_sentences(look)) for look in period.first_alarms]
    if period.performance:
        verdict = banner(period.performance)
        points.append(f"{verdict.headline}. {verdict.text}")
    return points
