"""Work that only one process may do at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from .. import progress
from ..home import Home


@contextmanager
def in_turn(home: Home, name: str, waiting: str) -> Iterator[None]:
    """`waiting` is the stage that is shown meanwhile, and the wait can be cancelled."""
    lock = FileLock(home / f"{name}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            progress.report(waiting)
    try:
        yield
    finally:
        lock.release()
