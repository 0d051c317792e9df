"""The audit trail: every change, with who, when and the earlier value, each hashed with the one before."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from ..errors import DamagedError
from ..identity import current_user
from ..workspace import home, write_whole
from .database import HEAD, Connection, history_lock, now, transaction

Value = TypeVar("Value")
_COLUMNS = "number, happened, who, kind, subject, action, earlier, value, hash"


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
    """Every stored trail rests on these fields in this order. A new field needs a second version of this hash."""
    texts = entry.who, entry.kind, entry.subject, entry.action, entry.earlier, entry.value
    return digest(previous, entry.number, entry.happened, *texts)


def head(connection: Connection) -> tuple[int, str]:
    return connection.execute("SELECT number, hash FROM trail ORDER BY number DESC LIMIT 1").fetchone() or (
        0,
        "",
    )


def noted_head() -> tuple[int, str] | None:
    try:
        return msgspec.json.decode((home() / HEAD).read_bytes(), type=tuple[int, str])
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise DamagedError(
            f"The workspace's file {HEAD} is damaged. It only notes the trail's latest record. Delete it, and check "
            "the trail with 'shiftwatch verify --hash' and the hash from the latest PDF."
        ) from error


@contextmanager
def changing() -> Iterator[Connection]:
    """A transaction that may append to the trail."""
    with history_lock():
        with transaction() as connection:
            if (noted := noted_head()) is None and head(connection)[0]:
                append(connection, "trail", HEAD, f"Found {HEAD} missing, and wrote it again", None)
            elif noted is None:
                write_whole(home() / HEAD, msgspec.json.encode(head(connection)))
            number, last = noted or (0, "")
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
    connection.execute(
        f"INSERT INTO trail ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", list(astuple(entry))
    )


def entries(connection: Connection, kind: str | None = None, prefix: str = "") -> list[Entry]:
    """Oldest first."""
    query = f"SELECT {_COLUMNS} FROM trail WHERE kind = coalesce(?, kind) AND starts_with(subject, ?) ORDER BY number"
    return [Entry(*row) for row in connection.execute(query, [kind, prefix]).fetchall()]


def latest_values(connection: Connection, kind: str, value_type: type[Value]) -> dict[str, Value]:
    latest = {entry.subject: entry.value for entry in entries(connection, kind)}
    return {subject: msgspec.json.decode(value, type=value_type) for subject, value in latest.items()}


def read_trail(kind: str | None = None, prefix: str = "") -> list[Entry]:
    with transaction() as connection:
        return entries(connection, kind, prefix)
