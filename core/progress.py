"""Long work says how far it is; whoever started it listens, and may cancel by raising."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)
_shown: ContextVar[tuple[str, int, int]] = ContextVar("progress_shown", default=("Working", 0, 1))


def report(stage: str, done: int = 0, total: int = 1) -> None:
    _shown.set((stage, done, total))
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def muted() -> Iterator[None]:
    """For steps inside a larger one: they can be cancelled, but the larger one's stage stays on show."""
    outer, shown = _listener.get(), _shown.get()
    with listening(lambda *_: outer(*shown) if outer else None):
        yield
    _shown.set(shown)
