from ...render.blocks import Block, Bullets, Text
from ...wording import count
from ..ledger import totals_of
from ..plan_sets import sets_of_plan
from ..status_report import ledger_table
from .period import Period

TITLE = "What was received"


def blocks(period: Period) -> list[Block]:
    """Of the deliveries that gave the period a batch, and of all that something was withdrawn from or waits in."""
    status, runs = period.status, {run.id for run, _ in period.batches}
    accounts = [
        each
        for each in status.accounts
        if runs & {*each.runs} or each.waiting or each.withdrawn or not each.runs
    ]
    counted, inside, unplaced = (
        totals_of(accounts)["counted"],
        *(sum(getattr(v, n) for v in period.versions) for n in ("cases", "unplaced")),
    )
    outside = counted - inside - unplaced
    placed = f"Of the {counted:,} counted, {inside:,} are dated in this period and {outside:,} outside it."
    if unplaced:
        placed += f" The other {unplaced:,} cannot be placed, as their sets were deleted or are now read differently."
    withdrawn = [
        f"The batch '{look.batch}' was withdrawn by {status.withdrawn[run.id].who}: {status.withdrawn[run.id].reason}"
        for run, look in status.looks
        if run.id in status.withdrawn
    ]
    withdrawn += [
        f"Labels for {count(each.cases, 'case')} of {each.arrived.date()} were withdrawn on {each.withdrawn.date()}."
        for stored in sets_of_plan(status)
        for each in stored.labels
        if each.withdrawn
    ]
    by_note: dict[str, list[str]] = {}
    for look in period.looks:
        for note in dict.fromkeys(look.notes):
            by_note.setdefault(note, []).append(look.batch)
    notes = [*withdrawn, *(f"{', '.join(batches)}: {note}" for note, batches in by_note.items())]
    return [ledger_table(accounts), Text(placed), *([Bullets(notes)] if notes else [])]
