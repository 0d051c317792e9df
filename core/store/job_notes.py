"""What every process can see of a job: a note in the workspace, under a lock that dies with the job.

A note whose lock is free belongs to a job that was cut off. Empty files beside it name the sets that it reads.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import msgspec
from filelock import FileLock

from ..files import is_held, new_id, now, write_whole
from ..home import Home
from .run import Request


@dataclass(frozen=True)
class JobNote:
    id: str
    title: str
    started: datetime
    request: Request | None = None
    """For a check, which can then be run again."""


_own: ContextVar[JobNote | None] = ContextVar("own_job_note", default=None)


@contextmanager
def noted(home: Home, title: str) -> Iterator[None]:
    note = JobNote(new_id(), title, now())
    with FileLock(_path(home, note, "lock")):
        token = _own.set(note)
        try:
            write_whole(_path(home, note, "json"), msgspec.json.encode(note))
            yield
        finally:
            _own.reset(token)
            dismiss(home, note)


def note_request(home: Home, request: Request) -> None:
    """For the caller's job, once it is known what it is to run. Outside a job it does nothing."""
    if note := _own.get():
        write_whole(_path(home, note, "json"), msgspec.json.encode(replace(note, request=request)))
        for set_id in request.sets.values():
            note_reader_of(home, set_id)


def note_reader_of(home: Home, set_id: str) -> None:
    """Until the caller's job ends. Outside a job it does nothing."""
    if note := _own.get():
        _path(home, note, set_id).touch()


def readers_of(home: Home, set_id: str, *, alive: bool) -> list[JobNote]:
    return [note for note in _notes(home, alive=alive) if _path(home, note, set_id).exists()]


def interrupted(home: Home) -> list[JobNote]:
    return _notes(home, alive=False)


def dismiss(home: Home, note: JobNote) -> None:
    _path(home, note, "json").unlink(missing_ok=True)
    for path in home.subfolder("jobs").glob(f"{note.id}.*"):
        path.unlink(missing_ok=True)


def _notes(home: Home, *, alive: bool) -> list[JobNote]:
    notes = []
    for path in home.subfolder("jobs").glob("*.json"):
        if is_held(path.with_suffix(".lock")) == alive:
            with suppress(
                FileNotFoundError, ValueError
            ):  # It has just ended, or a power cut spoiled the note.
                notes.append(msgspec.json.decode(path.read_bytes(), type=JobNote))
        if not path.exists():
            path.with_suffix(".lock").unlink(missing_ok=True)
    return sorted(notes, key=lambda note: note.started)


def _path(home: Home, note: JobNote, suffix: str) -> Path:
    return home.subfolder("jobs") / f"{note.id}.{suffix}"
