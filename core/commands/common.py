"""From a command's arguments to sets, and from a run to its output."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ..errors import InputError
from ..images.assembly import Reading
from ..images.opening import reading_of
from ..report.kinds import document_of
from ..runs import Run
from ..workflows.adding import add_path
from ..workflows.history import run_csv, run_pdf
from ..workflows.jobs import noted
from ..workflows.models import MODELS, load_model
from ..workflows.sets import SETS, StoredSet, check_files
from . import options
from .terminal import print_json, print_sections, say, showing_progress

if TYPE_CHECKING:
    from ..networks.models import Model


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    if faulty := [text for text in given or [] if "=" not in text]:
        raise InputError(f"{option} takes NAME=VALUE, not '{faulty[0]}'.")
    return dict(text.split("=", 1) for text in given or [])


def number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"{option} needs a number such as 0.85, not '{text}'.") from error


def numbers(given: list[str] | None, option: str) -> dict[str, float]:
    return {name: number(text, option) for name, text in pairs(given, option).items()}


def conditions(given: list[str] | None, option: str) -> dict[str, list[str]]:
    return {column: groups.split(",") for column, groups in pairs(given, option).items()}


def reading_from(given: options.Reading) -> Reading:
    columns = pairs(given.column, "--column")
    return reading_of(given.patient, given.one_per_patient, given.patient_pattern, columns, given.day_first)


def stored_named(source: str) -> StoredSet | None:
    """The workspace's set of this name, unless a file or folder has it. Its files must be as they were added."""
    if os.path.exists(source):  # noqa: PTH110 - Path.exists raises for a name that is too long
        return None
    return check_files(SETS.find(source)) if SETS.look_up(source) else None


def resolve(source: str, reading: options.Reading, table: Path | None = None) -> StoredSet:
    """A stored set by its name; otherwise the path, which is added so that the dashboard shows it too."""
    return stored_named(source) or add_path(Path(source), reading_from(reading), table=table)


def model_named(name: str | None) -> "Model | None":
    return load_model(MODELS.find(name)) if name else None


@contextmanager
def working(title: str, output: options.Output = options.OUTPUT) -> Iterator[None]:
    for path in (output.pdf, output.csv):  # Refuse before the work, not after it.
        if path and not path.parent.is_dir():
            raise InputError(
                f"{path} cannot be written, as there is no folder {path.parent}. Create it first."
            )
    with noted(title), showing_progress():
        yield


def run_fields(run: Run) -> dict[str, Any]:
    fields = msgspec.to_builtins(run)
    result = msgspec.json.decode(fields.pop("result") or "{}")
    shifted = {"shifted": result["verdict"] == "shift"} if "verdict" in result else {}
    own = {"run": fields.pop("id"), **fields, "created": f"{run.created.isoformat()}Z"}
    return own | shifted | {name: value for name, value in result.items() if name not in own}


def show_run(run: Run, output: options.Output, **extra: Any) -> None:
    if output.pdf:
        output.pdf.write_bytes(run_pdf(run, with_images=output.with_images))
    if output.csv:
        output.csv.write_bytes(run_csv(run))
    if output.json:
        print_json(run_fields(run) | extra)
    else:
        print_sections(document_of(run).sections)
        say(f"\nRecorded as run {run.id}." + (f" The PDF is {output.pdf}." if output.pdf else ""))
