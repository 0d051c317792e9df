from ...runs import Status
from .. import subgroups
from ..blocks import Banner, Block, Figures, Lead, Text
from ..common import stand_in_notice, synthetic_notice
from .period import Period

TITLE = "Summary"


def blocks(period: Period) -> list[Block]:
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
