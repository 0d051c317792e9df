"""The audit trail: every change, with who, when and the earlier value, each hashed with the one before."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from ..identity import current_user
from ..workspace import home, write_whole
from .database import Connection, history_lock, now, transaction

Value = TypeVar("Value")
HEAD = "trail.head"
"""The latest hash, kept outside the database: without it, cutting off the trail's end would leave no trace."""


@dataclass(frozen=True)
class Entry:
    number: int
    happened: datetime
    who: str
    kind: str
    subject: str
    action: str
    earlier: str
    value: str
    hash: str = ""


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def chained(entry: Entry, previous: str) -> str:
    return digest(previous, *astuple(entry)[:-1])


def head(connection: Connection) -> tuple[int, str]:
    return connection.execute("SELECT number, hash FROM trail ORDER BY number DESC LIMIT 1").fetchone() or (
        0,
        "",
    )


def noted_head() -> tuple[int, str]:
    path = home() / HEAD
    return msgspec.json.decode(path.read_bytes(), type=tuple[int, str]) if path.exists() else (0, "")


@contextmanager
def changing() -> Iterator[Connection]:
    """A transaction that may append to the trail."""
    with history_lock():
        with transaction() as connection:
            number, last = noted_head()
            query = "SELECT 1 FROM trail WHERE number = ? AND hash = ?"
            intact = not number or connection.execute(query, [number, last]).fetchone()
            yield connection
            latest = head(connection)
        if intact:  # Otherwise the note stays, as evidence for `verify`.
            # The change is stored by now, and the next one brings the note up to date.
            with suppress(OSError):
                write_whole(home() / HEAD, msgspec.json.encode(latest))


def append(connection: Connection, kind: str, subject: str, action: str, value: Any) -> None:
    number, previous = head(connection)
    query = "SELECT value FROM trail WHERE kind = ? AND subject = ? ORDER BY number DESC LIMIT 1"
    [earlier] = connection.execute(query, [kind, subject]).fetchone() or ["null"]
    entry = Entry(
        number + 1, now(), current_user(), kind, subject, action, earlier, msgspec.json.encode(value).decode()
    )
    entry = replace(entry, hash=chained(entry, previous))
    connection.execute("INSERT INTO trail VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", list(astuple(entry)))


def entries(connection: Connection, kind: str | None = None, prefix: str = "") -> list[Entry]:
    """Oldest first."""
    query = "SELECT * FROM trail WHERE kind = coalesce(?, kind) AND starts_with(subject, ?) ORDER BY number"
    return [Entry(*row) for row in connection.execute(query, [kind, prefix]).fetchall()]


def latest_values(connection: Connection, kind: str, value_type: type[Value]) -> dict[str, Value]:
    latest = {entry.subject: entry.value for entry in entries(connection, kind)}
    return {subject: msgspec.json.decode(value, type=value_type) for subject, value in latest.items()}


def read_trail(kind: str | None = None, prefix: str = "") -> list[Entry]:
    with transaction() as connection:
        return entries(connection, kind, prefix)
