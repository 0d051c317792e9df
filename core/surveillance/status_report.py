"""Where a plan stands, in words and tables: for its screen and the periodic report alike."""

from collections.abc import Sequence
from datetime import date

from ..render.blocks import Banner, Table
from ..render.phrases import moment
from ..verdicts import Level
from ..wording import capitalised, count, listing
from .finding import FINDING_FIELDS, Finding
from .incident import Incident
from .ledger import FATES, Account, totals_of
from .look import leading_of
from .monitors.signal import in_order, title_of
from .status import PlanStatus


def banner(status: PlanStatus) -> Banner:
    (level, headline), found, batches = status.state, status.open_findings, status.current_batches
    sentences = [found[0].description] if found and found[0].title == headline else []
    if found:
        late = sum(bool(each.days_overdue(status.today)) for each in found)
        sentences.append(f"Open findings: {len(found)}" + (f", of which {late} overdue." if late else "."))
    elif level is Level.UNKNOWN and not status.obstacle:
        lacking = [title_of(name).lower() for name, own in levels_of(status).items() if own is Level.UNKNOWN]
        sentences.append(f"That is so for {listing(lacking)}.")
    if status.is_retired and status.retirement:
        sentences.append(
            f"Retired by {status.retirement.who} on {moment(status.retirement.when)}: {status.retirement.reason}"
        )
    elif status.days_overdue:
        sentences.append(f"The next batch is {count(status.days_overdue, 'day')} overdue.")
    elif status.obstacle and status.obstacle != headline:
        sentences.append(f"{status.obstacle}.")
    if batches:
        sentences.append(f"So far {count(len(batches), 'batch')}; the latest is '{batches[-1][1].batch}'.")
    return Banner(level, headline, " ".join(filter(None, sentences)))


def levels_of(status: PlanStatus) -> dict[str, Level]:
    """For each monitor that has anything to say. What it found fine goes stale while the plan meets an obstacle."""
    levels = {}
    for name in in_order(each.monitor for each in status.signals):
        leading = leading_of([each for each in status.signals if each.monitor == name])
        if found := [each.level for each in status.open_findings if each.monitor == name]:
            levels[name] = found[0]
        elif leading:
            levels[name] = Level.UNKNOWN if status.obstacle and leading.level is Level.NONE else leading.level
    return levels


def ledger_table(accounts: Sequence[Account]) -> Table:
    def row(name: str, arrived: str, own: Sequence[Account], why: str) -> list[str]:
        return [name, arrived, *(f"{totals_of(own)[fate]:,}" for fate in FATES), why]

    rows = [
        row(
            each.delivery.source,
            str(each.delivery.arrived.date()),
            [each],
            "; ".join(f"{number:,} {reason}" for reason, number in each.delivery.excluded.items()),
        )
        for each in accounts
    ]
    units = listing(dict.fromkeys(f"{each.delivery.unit}s" for each in accounts))
    header = ["Source", "Arrived", *map(str.capitalize, FATES), "Why excluded"]
    return Table(header, [*rows, row(f"All {units}", "", accounts, "")], widths=(4, 3, 2, 2, 2, 2, 2.4, 4))


def incident_table(incidents: Sequence[Incident]) -> Table:
    rows = [
        [str(each.day), each.kind.capitalize(), each.site, each.description, each.who] for each in incidents
    ]
    return Table(["Day", "Kind", "Site", "What happened", "Logged by"], rows, widths=(2, 2, 2, 6, 2))


def finding_state(finding: Finding, today: date) -> str:
    if finding.closed:
        return f"{'Accepted' if finding.accepted else 'Closed'} by {finding.closed_by} on {moment(finding.closed)}"
    return f"Open, and {count(days, 'day')} overdue" if (days := finding.days_overdue(today)) else "Open"


def finding_table(finding: Finding, today: date, audits: Sequence[str] = (), attachments: int = 0) -> Table:
    """`audits` are the verdicts of those that were drawn for it."""
    fields = [
        [title, str(getattr(finding, name))]
        for name, title in FINDING_FIELDS.items()
        if getattr(finding, name)
    ]
    if (
        blank := [title.lower() for name, title in FINDING_FIELDS.items() if not getattr(finding, name)]
    ) and not finding.closed:
        fields.append(["Not yet recorded", capitalised("; ".join(blank))])
    rows = [
        ["Opened", moment(finding.opened)],
        *([["What was found", finding.description]] if finding.description else []),
        *(["Audit", verdict] for verdict in audits),
        ["State", finding_state(finding, today)],
        *([["Why it was accepted", finding.accepted]] if finding.accepted else []),
    ]
    late = [
        [f"Added after its closing by {each.who}, {moment(each.when)}", each.text]
        for each in finding.late_texts
    ]
    attached = [["Attachments", f"{count(attachments, 'file')} in the workspace"]] if attachments else []
    return Table([], [*rows, *fields, *late, *attached])
