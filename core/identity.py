"""Who is acting: the operating system's user, unless a server says who signed in."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_user: ContextVar[str | None] = ContextVar("user", default=None)


def current_user() -> str:
    try:
        return _user.get() or getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return "unnamed system user"


@contextmanager
def acting_as(user: str | None) -> Iterator[None]:
    token = _user.set(user)
    try:
        yield
    finally:
        _user.reset(token)
