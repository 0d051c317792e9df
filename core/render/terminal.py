"""Results on standard output, progress on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table as RichTable
from rich.text import Text as RichText

from .. import progress
from ..verdicts import Level, with_level
from ..wording import capitalised, spoken, without_controls
from .blocks import Banner, Block, Bullets, Figures, Gallery, Lead, Section, Table, Text, flattened
from .charts import Chart, Heatmap

_STYLES = {Level.ALARM: "bold red", Level.CHANGE: "bold yellow", Level.NONE: "bold green"}


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def print_rows(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        return print_json(rows)
    if not rows:
        return say("None.")
    header = [capitalised(spoken(name)) for name in rows[0]]
    return print_block(Table(header, [list(map(str, row.values())) for row in rows]))


def say(text: str, style: str = "") -> None:
    Console(soft_wrap=not sys.stdout.isatty()).print(RichText(without_controls(text), style))


def warn(message: object) -> None:
    print(without_controls(str(message)), file=sys.stderr)


def _is_drawn(block: Block) -> bool:
    return isinstance(block, Chart | Gallery) or (isinstance(block, Text) and bool(block.explains))


def print_sections(sections: Iterable[Section]) -> None:
    """The words and numbers; pictures and method details are left to the PDF."""
    for section in sections:
        blocks = [block for block in flattened(section.blocks) if not _is_drawn(block)]
        if blocks and (section.has_charted_values or not section.technical):
            if section.title:
                say(f"\n{section.title}", "bold")
            for block in blocks:
                print_block(block)


def print_block(block: Block) -> None:
    match block:
        case Banner(level, headline, text):
            say(with_level(level, headline), _STYLES.get(level, "bold") if level else "bold")
            say(text)
        case Text(text, quiet):
            say(text, "dim" if quiet else "")
        case Lead(text):
            say(text)
        case Bullets(items):
            for item in items:
                say(f"- {item}")
        case Figures(items):
            say("   ".join(f"{label}: {value}" for label, value in items))
        case Heatmap():
            print_block(Table(*block.as_table()))
        case Table(header, rows):
            table = RichTable(box=box.SIMPLE_HEAD, show_header=bool(header), show_edge=False)
            for name in header or ("", ""):
                table.add_column(RichText(without_controls(name)), overflow="fold")
            for row in rows:
                table.add_row(*(RichText(without_controls(cell)) for cell in row))
            Console(width=None if sys.stdout.isatty() else 240).print(table)


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar on a terminal; in a log, a line for each stage."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, seen = bar.add_task("Starting"), set()

        def listen(stage: str, done: int, total: int) -> None:
            if console.is_terminal:
                bar.update(task, description=without_controls(stage), completed=done, total=total)
            elif stage not in seen:
                seen.add(stage)
                warn(stage)

        with progress.listening(listen):
            yield
