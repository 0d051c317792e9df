"""The notices that were sent or still wait, and the scheduled runs that are failing.

They lie in a file beside the history, so that a run which failed on a damaged history can still say so.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from filelock import FileLock

from ...files import read_state, write_whole
from ...home import Home
from ...store.actor import Right
from ...store.workspace import Workspace
from .notice import Notice

_OUTBOX = "notices.json"


@dataclass
class Dispatch:
    notice: Notice
    since: datetime
    reached: list[str] = field(default_factory=list)
    """Keyed hashes of the addresses, which may hold a password."""
    sent: datetime | None = None
    """When it had reached them all."""
    attempts: int = 0
    tried: datetime | None = None
    failure: str = ""


@dataclass(frozen=True)
class FailedRun:
    notice: Notice
    since: datetime


@dataclass
class Outbox:
    dispatches: dict[str, Dispatch] = field(default_factory=dict)
    failing: dict[str, FailedRun] = field(default_factory=dict)
    """By command and plan, until such a run succeeds again."""

    @property
    def waiting(self) -> list[Dispatch]:
        return [each for each in self.dispatches.values() if not each.sent]


def outbox_in(home: Home) -> Outbox:
    return read_state(home / _OUTBOX, Outbox) or Outbox()


@contextmanager
def changing_outbox(home: Home) -> Iterator[Outbox]:
    with FileLock(home / "notices.lock"):
        before = msgspec.json.encode(outbox := outbox_in(home))
        yield outbox
        if (after := msgspec.json.encode(outbox)) != before:
            write_whole(home / _OUTBOX, after)


def dismiss_failure(workspace: Workspace, failed: FailedRun) -> None:
    """For a run that is no longer scheduled. Its next failure gets a new notice."""
    workspace.need(Right.MANAGE_PLANS)
    with changing_outbox(workspace.home) as outbox:
        outbox.failing = {key: each for key, each in outbox.failing.items() if each != failed}
