"""What every process can see of a job: a note in the workspace, under a lock that dies with the job.

A note whose lock is free belongs to a job that was cut off. Empty files beside it name the sets that it reads.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec
from filelock import FileLock

from ..workspace import is_held, new_id, subfolder, write_whole
from .database import now
from .verification import check_workspace


@dataclass(frozen=True)
class JobNote:
    id: str
    title: str
    started: datetime


_own: ContextVar[JobNote | None] = ContextVar("own_job_note", default=None)


@contextmanager
def noted(title: str) -> Iterator[None]:
    check_workspace()
    note = JobNote(new_id(), title, now())
    with FileLock(_path(note, "lock")):
        token = _own.set(note)
        try:
            write_whole(_path(note, "json"), msgspec.json.encode(note))
            yield
        finally:
            _own.reset(token)
            dismiss(note)


def note_reader_of(set_id: str) -> None:
    """Until the caller's job ends. Outside a job it does nothing."""
    if note := _own.get():
        _path(note, set_id).touch()


def readers_of(set_id: str) -> list[JobNote]:
    return [note for note in _notes(alive=True) if _path(note, set_id).exists()]


def interrupted() -> list[JobNote]:
    return _notes(alive=False)


def dismiss(note: JobNote) -> None:
    _path(note, "json").unlink(missing_ok=True)
    for path in subfolder("jobs").glob(f"{note.id}.*"):
        path.unlink(missing_ok=True)


def _notes(*, alive: bool) -> list[JobNote]:
    notes = []
    for path in subfolder("jobs").glob("*.json"):
        if is_held(path.with_suffix(".lock")) == alive:
            with suppress(
                FileNotFoundError, ValueError
            ):  # It has just ended, or a power cut spoiled the note.
                notes.append(msgspec.json.decode(path.read_bytes(), type=JobNote))
        if not path.exists():
            path.with_suffix(".lock").unlink(missing_ok=True)
    return sorted(notes, key=lambda note: note.started)


def _path(note: JobNote, suffix: str) -> Path:
    return subfolder("jobs") / f"{note.id}.{suffix}"
