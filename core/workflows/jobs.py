"""Long work in the background: one job at a time, with progress and Cancel.

While a job lives it leaves a note in the workspace and holds a lock. A note whose lock is free belongs to
a job that was cut off.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from .. import progress
from ..errors import InputError, explain
from ..records.database import check_workspace, now
from ..workspace import is_held, new_id, subfolder, write_whole

_KEPT_JOBS = 50


class _CancelledError(BaseException):
    """Not an Exception, so that nothing on the way mistakes it for a failure."""


@dataclass(eq=False)
class Job:
    title: str
    screen: str
    request: object = None
    id: str = field(default_factory=new_id)
    stage: str = "Waiting for another job to finish"
    fraction: float = 0.0
    cancelled: bool = False
    finished: bool = False
    outcome: Any = None
    failure: str = ""
    """Kept in memory only, because it may name files."""
    acknowledged: bool = False

    def listen(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise _CancelledError
        self.stage, self.fraction = stage, min(done / max(total, 1), 1)


@dataclass(frozen=True)
class JobNote:
    id: str
    title: str
    started: datetime


_jobs: list[Job] = []
_registry = threading.Lock()
_turn = threading.Lock()


def start(title: str, screen: str, work: Callable[[], Any], *, request: object = None) -> Job:
    """Begin `work`, unless the same request is under way already: a second click starts nothing."""
    with _registry:
        for job in _jobs:
            if (job.title, job.request) == (title, request) and not (job.finished or job.cancelled):
                return job
        job = Job(title, screen, request)
        _jobs[:] = [*(old for old in _jobs[:-_KEPT_JOBS] if not old.finished), *_jobs[-_KEPT_JOBS:], job]
    threading.Thread(
        target=copy_context().run, args=(_perform, job, work), name=f"job {job.id}", daemon=True
    ).start()
    return job


def jobs_of(screen: str | None = None) -> list[Job]:
    return [job for job in _jobs if screen in (None, job.screen)]


def _perform(job: Job, work: Callable[[], Any]) -> None:
    try:
        with noted(job.title), progress.listening(job.listen):
            while not _turn.acquire(timeout=0.2):
                progress.report(job.stage)
            try:
                progress.report("Starting")
                job.outcome = work()
            finally:
                _turn.release()
        job.cancelled = False  # The click came too late to stop anything.
    except _CancelledError:
        pass
    except (InputError, OSError) as error:
        job.failure = explain(error)
    except Exception:
        logging.getLogger(__name__).exception("A job failed")
        job.failure = "Shiftwatch met an error of its own, and stored nothing. Its log has the details."
    finally:
        job.finished = True


@contextmanager
def noted(title: str) -> Iterator[None]:
    check_workspace()
    note = JobNote(new_id(), title, now())
    path = _note_path(note.id)
    with FileLock(path.with_suffix(".lock")):
        try:
            write_whole(path, msgspec.json.encode(note))
            yield
        finally:
            dismiss(note)


def interrupted() -> list[JobNote]:
    notes = []
    for path in subfolder("jobs").glob("*.json"):
        if not is_held(path.with_suffix(".lock")):
            try:
                notes.append(msgspec.json.decode(path.read_bytes(), type=JobNote))
            except FileNotFoundError:  # It ended between the listing and now.
                path.with_suffix(".lock").unlink(missing_ok=True)
    return sorted(notes, key=lambda note: note.started)


def dismiss(note: JobNote) -> None:
    _note_path(note.id).unlink(missing_ok=True)
    _note_path(note.id).with_suffix(".lock").unlink(missing_ok=True)


def _note_path(note_id: str) -> Path:
    return subfolder("jobs") / f"{note_id}.json"
