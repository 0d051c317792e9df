"""The dashboard's long work: in the background, one job at a time, with progress and Cancel."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .. import progress
from ..errors import InputError, explain
from ..files import new_id
from .actor import Right
from .job_notes import note_request, noted
from .run import Request
from .verification import check_workspace
from .workspace import NotAllowedError, Workspace

_KEPT_JOBS = 50


class _CancelledError(BaseException):
    """Not an Exception, so that nothing on the way mistakes it for a failure."""


@dataclass(eq=False)
class Job:
    title: str
    screen: str
    request: object = None
    owner: str = ""
    id: str = field(default_factory=new_id)
    stage: str = "Starting"
    fraction: float = 0.0
    cancelled: bool = False
    finished: bool = False
    outcome: Any = None
    failure: str = ""
    """Kept in memory only, because it may name files."""
    waiters: set[str] = field(default_factory=set)
    """The browser tabs that are still to hear how it ended."""
    _stage_began: float = field(default_factory=time.monotonic)

    def listen(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise _CancelledError
        fraction = min(done / max(total, 1), 1)
        if stage != self.stage or fraction < self.fraction:
            self._stage_began = time.monotonic()
        self.stage, self.fraction = stage, fraction

    @property
    def seconds_left(self) -> float | None:
        """In this stage, once its pace shows."""
        spent = time.monotonic() - self._stage_began
        return spent * (1 - self.fraction) / self.fraction if spent > 3 and self.fraction > 0.03 else None


_jobs: list[Job] = []
_registry = threading.Lock()
_turn = threading.Lock()


def start(
    workspace: Workspace,
    title: str,
    screen: str,
    work: Callable[[], Any],
    *,
    request: object = None,
    waiter: str = "",
) -> Job:
    """Begin `work`, unless this person's same request is under way already: a second click starts nothing."""
    workspace.need(Right.RUN_CHECKS)
    with _registry:
        for job in _jobs:
            same = (job.title, job.request, job.owner) == (title, request, workspace.actor.name)
            if same and not (job.finished or job.cancelled):
                job.waiters.add(waiter)
                return job
        job = Job(title, screen, request, workspace.actor.name, waiters={waiter})
        _jobs[:] = [*(old for old in _jobs[:-_KEPT_JOBS] if not old.finished), *_jobs[-_KEPT_JOBS:], job]
    threading.Thread(target=_perform, args=(workspace, job, work), name=f"job {job.id}", daemon=True).start()
    return job


def jobs_of(screen: str | None = None) -> list[Job]:
    return [job for job in _jobs if screen in (None, job.screen)]


def queue() -> list[Job]:
    """The running one first."""
    return [job for job in _jobs if not job.finished]


def cancel(workspace: Workspace, job: Job) -> None:
    if not workspace.actor.is_called(job.owner):
        raise NotAllowedError(f"Only {job.owner}, who started it, can cancel this job.")
    job.cancelled = True


def _perform(workspace: Workspace, job: Job, work: Callable[[], Any]) -> None:
    try:
        check_workspace(workspace)
        with noted(workspace.home, job.title), progress.listening(job.listen):
            if isinstance(job.request, Request):  # It may be cut off while it still waits.
                note_request(workspace.home, job.request)
            while not _turn.acquire(timeout=0.2):
                progress.report("Waiting for other work to finish")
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
        job.failure = "Shiftwatch met an error of its own. Nothing was lost; its log has the details."
    finally:
        job.finished = True
