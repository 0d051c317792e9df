"""A folder into which batches arrive, as cron sees it."""

from pathlib import Path

from ..errors import InputError
from ..intake.archives import ARCHIVE_SUFFIXES
from ..intake.listing import is_litter
from ..intake.opening import existing, is_table
from ..intake.scan import is_document
from ..intake.source import Reading
from ..intake.tables.cells import read_cells
from ..intake.tables.joining import joined_tables
from ..store.adding import add_path
from ..store.workspace import Workspace
from .batches import Arrivals, counting
from .plan import Plan


def monitor_folder(
    workspace: Workspace, plan: Plan, folder: Path, reading: Reading, *, by_month: bool = False
) -> Arrivals:
    sources = _batches_in(existing(folder))
    with counting(workspace, plan) as counter:
        for source in sources:
            try:
                counter.take(add_path(workspace, source, reading), by_month)
            except InputError as error:  # One bad batch must not end the surveillance of those after it.
                counter.arrivals.failures.append(f"{source.name} was not counted. {error}")
    return counter.arrivals


def _batches_in(folder: Path) -> list[Path]:
    """Each subfolder, archive or table of results, in the order of their names. A folder with images is one batch."""
    if folder.is_file():
        return [folder]
    entries = sorted(e for e in folder.iterdir() if not (is_litter(e.name) or e.name.startswith(".")))
    batches = [entry for entry in entries if entry.is_dir() or entry.name.lower().endswith(ARCHIVE_SUFFIXES)]
    loose = [entry for entry in entries if entry not in batches]
    tables = list(filter(is_table, loose))
    if any(not is_document(entry.name) for entry in loose) or (tables and batches):
        return [folder]
    return [folder] if _are_parts_of_one(tables) else tables or batches


def _are_parts_of_one(tables: list[Path]) -> bool:
    """Tables of different cases are a batch each. Scores and labels for the same cases are joined."""
    if len(tables) < 2:
        return False
    try:
        parts = [(table.name, read_cells(table)) for table in tables]
        return len(joined_tables(parts)[1]) < sum(len(cells) for _, cells in parts)
    except InputError:  # Each is then tried alone, and a faulty one is named.
        return False
