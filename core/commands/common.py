"""From a command's arguments to sets, and from a run to its output."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from ..errors import InputError
from ..images.assembly import Reading
from ..images.opening import reading_of
from ..report.kinds import document_of
from ..runs import Run
from ..workflows.adding import add_path
from ..workflows.history import run_pdf
from ..workflows.jobs import noted
from ..workflows.sets import StoredSet, list_sets
from .terminal import print_json, print_sections, say, showing_progress


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    if faulty := [text for text in given or [] if "=" not in text]:
        raise InputError(f"{option} takes NAME=VALUE, not '{faulty[0]}'.")
    return dict(text.split("=", 1) for text in given or [])


def reading_from(
    patient: str | None,
    one_per_patient: bool,
    pattern: str | None,
    columns: list[str] | None,
    day_first: bool | None,
) -> Reading:
    return reading_of(patient, one_per_patient, pattern, pairs(columns, "--column"), day_first)


def stored_named(source: str) -> StoredSet | None:
    """The workspace's set of this name, unless a file or folder has it."""
    if os.path.exists(source):  # noqa: PTH110 - Path.exists raises for a name that is too long
        return None
    return next((stored for stored in list_sets() if source in (stored.name, stored.id)), None)


def resolve(source: str, reading: Reading, table: Path | None = None) -> StoredSet:
    """A stored set by its name; otherwise the path, which is added so that the dashboard shows it too."""
    return stored_named(source) or add_path(Path(source).expanduser(), reading, table=table)


@contextmanager
def working(title: str, *outputs: Path | None) -> Iterator[None]:
    for output in outputs:  # Refuse before the work, not after it.
        if output and not output.parent.is_dir():
            raise InputError(
                f"{output} cannot be written, as there is no folder {output.parent}. Create it first."
            )
    with noted(title), showing_progress():
        yield


def run_fields(run: Run) -> dict[str, Any]:
    fields = msgspec.to_builtins(run)
    result = msgspec.json.decode(fields.pop("result") or "{}")
    return {"run": fields.pop("id"), **fields, "created": f"{run.created.isoformat()}Z", **result}


def show_run(run: Run, *, as_json: bool, pdf: Path | None, with_images: bool = False, **extra: Any) -> None:
    if pdf:
        pdf.write_bytes(run_pdf(run, with_images=with_images))
    if as_json:
        print_json(run_fields(run) | extra)
    else:
        print_sections(document_of(run).sections)
        say(f"\nRecorded as run {run.id}." + (f" The PDF is {pdf}." if pdf else ""))
