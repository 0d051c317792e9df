"""A folder into which batches arrive, as cron sees it."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

from ..errors import InputError, explain
from ..files import now
from ..intake.archives import ARCHIVE_SUFFIXES
from ..intake.listing import is_litter
from ..intake.opening import existing, is_table
from ..intake.scan import is_document
from ..intake.source import Reading
from ..intake.tables.cells import read_cells
from ..intake.tables.joining import joined_tables
from ..store.adding import add_path
from ..store.workspace import Workspace
from .batches import Arrivals, BatchCounter, counting
from .plan import Plan
from .receiving import Offer

_UNFINISHED = re.compile(
    r".*\.(part|partial|filepart|crdownload|download|tmp|temp|lock|log|md5|sha\d*|done|ok|bak)|~.*", re.I
)
_MONTH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])(?:[-_.]?[0-3]\d)?(?!\d)")


def take_folder(counter: BatchCounter, folder: Path, reading: Reading, offer: Offer) -> None:
    sources, passed_over = _batches_in(existing(folder))
    counter.arrivals.messages += passed_over
    for source in sources:
        done = list(filter(counter.receiver.is_finished_with, counter.receiver.sets_received))
        # An export that is split by month holds many, whatever month its name gives.
        period = offer.period or (None if offer.by_month else month_in(source.name))
        try:
            stored = add_path(
                counter.workspace, source, reading, equivalents=done, usual_items=counter.status.report_items
            )
            counter.take(stored, replace(offer, period=period))
        except InputError as error:  # One bad batch must not end the surveillance of those after it.
            counter.arrivals.failures.append(f"{source.name} was not counted. {explain(error)}")


def monitor_folder(
    workspace: Workspace, plan: Plan, folder: Path, reading: Reading, *, by_month: bool = False
) -> Arrivals:
    with counting(workspace, plan) as counter:
        take_folder(counter, folder, reading, Offer(by_month))
    return counter.arrivals


def month_in(name: str) -> date | None:
    """As in 2025-03 or export_20250331. It stands in for dates that the cases lack."""
    found = _MONTH.search(name)
    month = date(int(found[1]), int(found[2]), 1) if found else None
    return month if month and month <= now().date() else None


def _batches_in(folder: Path) -> tuple[list[Path], list[str]]:
    """Each subfolder, archive or table of results, with batch2 before batch10. A folder with images is one batch."""
    if folder.is_file():
        return [folder], []
    entries = sorted(filter(_counts, folder.iterdir()), key=_natural_order)
    idle = [
        each
        for each in entries
        if (not any(map(_counts, each.iterdir())) if each.is_dir() else _UNFINISHED.fullmatch(each.name))
    ]
    messages = [
        f"{each.name} is {'empty' if each.is_dir() else 'no batch'}, and was passed over." for each in idle
    ]
    entries = [each for each in entries if each not in idle]
    batches = [entry for entry in entries if entry.is_dir() or entry.name.lower().endswith(ARCHIVE_SUFFIXES)]
    loose = [entry for entry in entries if entry not in batches]
    tables = list(filter(is_table, loose))
    if (
        any(not is_document(entry.name) for entry in loose)
        or (tables and batches)
        or _are_parts_of_one(tables)
    ):
        return [folder], []
    return tables or batches, messages


def _counts(entry: Path) -> bool:
    return not (is_litter(entry.name) or entry.name.startswith("."))


def _natural_order(entry: Path) -> list[tuple[int, str]]:
    return [
        (int(part), "") if part.isdecimal() else (-1, part)
        for part in re.split(r"(\d+)", entry.name.casefold())
    ]


def _are_parts_of_one(tables: list[Path]) -> bool:
    """Tables of different cases are a batch each. Scores and labels for the same cases are joined."""
    if len(tables) < 2:
        return False
    try:
        parts = [(table.name, read_cells(table)) for table in tables]
        return len(joined_tables(parts)[1]) < sum(len(cells) for _, cells in parts)
    except InputError:  # Each is then tried alone, and a faulty one is named.
        return False
