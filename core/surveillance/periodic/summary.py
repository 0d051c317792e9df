from ...checks.notices import notices
from ...render.blocks import Banner, Block, Figures, Lead, Table, Text
from ...verdicts import Level, gravity, with_level
from ...wording import listing
from .conclusions import conclusions_of
from .period import Period

TITLE = "Conclusions"
_HEADLINES = {
    Level.ALARM: "There is evidence that the device failed or behaved differently",
    Level.CHANGE: "Something changed, and no failure of the device was shown",
    Level.UNKNOWN: "No alarm, but some questions lack evidence",
    Level.NONE: "Every claim and monitor was tested, and nothing was found",
}


def blocks(period: Period) -> list[Block]:
    found, still_open = conclusions_of(period), [each for each in period.findings if not each.closed]
    level = min((*(each.level for each in found), *(each.level for each in still_open)), key=gravity)
    subjects = listing((each.subject for each in found if each.level is level), most=8)
    text = "" if level is Level.NONE else f"See: {subjects or 'the findings that are still open'}."
    figures = {
        "Batches": len(period.batches),
        f"{period.batches[-1][0].sets[-1].accounting.unit.capitalize()}s": sum(
            each.cases for each in period.versions
        ),
        **(
            {"No longer at hand": unplaced}
            if (unplaced := sum(each.unplaced for each in period.versions))
            else {}
        ),
        "Findings": len(period.findings),
        "Still open": len(still_open),
    }
    rows = [
        [
            each.subject,
            each.verdict if each.level is Level.NONE else with_level(each.level, each.verdict),
            each.basis,
        ]
        for each in found
    ]
    written = (
        [Lead(f"Conclusion, written by {period.issuer}"), Text(period.conclusion)]
        if period.conclusion
        else [Text("Nobody has written a conclusion for this report.", quiet=True)]
    )
    return [
        Banner(level, _HEADLINES[level], text),
        *notices([summary for run, _ in period.batches for summary in run.sets]),
        Table(["Claim or monitor", "Verdict", "Basis"], rows, widths=(3, 3, 5)),
        Figures([(name, f"{number:,}") for name, number in figures.items()]),
        *written,
        Text(
            "This report is evidence for a periodic safety update report (Regulation (EU) 2017/745, articles 83 to "
            "86). It is not one, and it does not show that a device complies with any regulation.",
            quiet=True,
        ),
    ]
