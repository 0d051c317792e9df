"""From a command's arguments to sets, and from a run to its output."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..checks.contract import Check
from ..checks.runner import run_check
from ..checks.triage.check import TRIAGE
from ..environment import setting
from ..errors import InputError, explain
from ..history.exports import cases_csv, run_csv, run_pdf, run_table
from ..history.kinds import document_of
from ..intake.opening import reading_of
from ..intake.source import Reading
from ..render.terminal import print_json, print_sections, say, showing_progress, warn
from ..store.adding import add_path
from ..store.job_notes import noted
from ..store.models import Models
from ..store.run import Request, Run
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.verification import check_workspace
from ..store.workspace import Workspace
from . import options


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


def thresholds(given: list[str] | None) -> dict[str, float]:
    """By condition, with "" for all."""
    return numbers([text if "=" in text else f"={text}" for text in given or []], "--threshold")


def counted(given: list[str] | None) -> tuple[str, ...] | None:
    return tuple(name for name in given if name != "none") if given else None


def conditions(given: list[str] | None, option: str) -> dict[str, list[str]]:
    return {column: groups.split(",") for column, groups in pairs(given, option).items()}


def reading_from(given: options.Reading) -> Reading:
    columns, items = pairs(given.column, "--column"), pairs(list(counted(given.item) or ()), "--item")
    return reading_of(
        given.patient,
        given.one_per_patient,
        given.patient_pattern,
        columns,
        given.day_first,
        given.combine,
        items,
    )


def stored_named(workspace: Workspace, source: str) -> StoredSet | None:
    """The workspace's set of this name, unless a file or folder has it. Its files must be as they were added."""
    sets = Sets(workspace)
    if os.path.exists(source):  # noqa: PTH110 - Path.exists raises for a name that is too long
        return None
    return sets.check_files(sets.find(source)) if sets.look_up(source) else None


def resolve(
    workspace: Workspace, source: str, reading: options.Reading, tables: list[Path] | None = None
) -> StoredSet:
    """A stored set by its name; otherwise the path, which is added so that the dashboard shows it too."""
    return stored_named(workspace, source) or add_path(
        workspace, Path(source), reading_from(reading), tables=tables or ()
    )


def model_id(workspace: Workspace, name: str | None) -> str:
    return Models(workspace).find(name).id if name else ""


@contextmanager
def working(
    title: str, output: options.Output = options.OUTPUT, *written: Path | None
) -> Iterator[Workspace]:
    """For long work, which the dashboard lists if it is cut off."""
    for path in (output.pdf, output.csv, *written):  # Refuse before the work, not after it.
        if path and not path.parent.is_dir():
            raise InputError(
                f"{path} cannot be written, as there is no folder {path.parent}. Create it first."
            )
    try:
        check_workspace(workspace := Workspace.open())
        with noted(workspace.home, title), showing_progress():
            yield workspace
    finally:
        _send_notices()


def _send_notices() -> None:
    """A notice that fails changes no exit status: the dashboard and the next command try it again."""
    if not setting("NOTICES"):
        return
    from ..surveillance.notices.outbox import outbox_in
    from ..surveillance.notices.sending import send_notices, undelivered_text

    try:
        send_notices(workspace := Workspace.open())
        if waiting := outbox_in(workspace.home).waiting:
            warn(undelivered_text(waiting))
    except OSError as error:
        warn(f"No notice could be sent. {explain(error)}")


@contextmanager
def scheduled(command: str, plan: str) -> Iterator[list[str]]:
    """Where no terminal is attached, nobody may be reading, so a failure gets a notice.

    The caller adds the failures that it raises no error for.
    """
    from ..surveillance.notices.sending import note_scheduled_run

    failures, failed = list[str](), True
    try:
        yield failures
        failed = bool(failures)
    finally:
        if not (failed and sys.stderr.isatty()):
            with suppress(OSError):
                note_scheduled_run(Workspace.open(), command, plan, failed=failed)
            if failed:
                _send_notices()


class Given(NamedTuple):
    """A set as the command line gives it."""

    source: str | None
    reading: options.Reading = options.READING
    tables: list[Path] | None = None


def request_of[Options](
    workspace: Workspace,
    check: Check[Options, Any],
    sets: Mapping[str, Given],
    chosen: Options,
    model: str | None,
) -> Request:
    set_ids = {
        role: resolve(workspace, each.source, each.reading, each.tables).id
        for role, each in sets.items()
        if each.source
    }
    return Request(check.name, set_ids, chosen, model_id(workspace, model))


def run_and_show[Options](
    check: Check[Options, Any],
    sets: Mapping[str, Given],
    chosen: Options,
    model: str | None,
    output: options.Output,
    cases: Path | None = None,
) -> Run:
    with working(f"{check.title} from the command line", output, cases) as workspace:
        run = run_check(workspace, request_of(workspace, check, sets, chosen, model))
    show_run(workspace, run, output, cases)
    return run


def run_fields(run: Run) -> dict[str, Any]:
    fields = msgspec.to_builtins(run)
    result = msgspec.json.decode(fields.pop("result") or "{}")
    shifted = {"shifted": result["verdict"] == "shift"} if "verdict" in result else {}
    own = {"run": fields.pop("id"), **fields, "created": f"{run.created.isoformat()}Z"}
    if "sets" in result:  # A subgroup result's own, whose name the run's sets have taken.
        result["performance"] = result.pop("sets")
    return own | shifted | {name: value for name, value in result.items() if name not in own}


def show_run(workspace: Workspace, run: Run, output: options.Output, cases: Path | None = None) -> None:
    if cases:
        cases.write_bytes(cases_csv(workspace, run))
    if output.pdf:
        output.pdf.write_bytes(run_pdf(workspace, run, with_images=output.with_images))
    if output.csv:
        output.csv.write_bytes(run_csv(workspace, run))
    if output.json:
        # The record knows images by their hashes. The table gives them their file names back.
        routes = {"routes": run_table(workspace, run).to_dict("records")} if run.kind == TRIAGE.name else {}
        print_json(run_fields(run) | routes)
    else:
        print_sections(document_of(run).sections)
        say(f"\nRecorded as run {run.id}." + (f" The PDF is {output.pdf}." if output.pdf else ""))
