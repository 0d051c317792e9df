"""The audit trail: every change, with who, when and the earlier value, each hashed with the one before."""

import hashlib
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from typing import Any, ClassVar, get_args

import msgspec

from ..errors import DamagedError
from ..files import now
from ..home import Home
from .actor import Right
from .database import HEAD, Connection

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


@dataclass(frozen=True)
class Event[Value]:
    """A change as the trail records it. A subclass names its kind, its value's type and the right it takes."""

    kind: ClassVar[str]
    right: ClassVar[Right | None] = None
    subject: str
    """The ID of what changed."""
    action: str
    """In words, for people. Nothing here or in the value may point at a patient."""
    value: Value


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


def noted_head(home: Home) -> tuple[int, str] | None:
    try:
        return msgspec.json.decode((home / HEAD).read_bytes(), type=tuple[int, str])
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise DamagedError(
            f"The workspace's file {HEAD} is damaged. It only notes the trail's latest record. Delete it, and verify "
            "the trail with the hash from the latest PDF."
        ) from error


def entries(connection: Connection, kind: str | None = None, prefix: str = "") -> list[Entry]:
    """Oldest first."""
    query = f"SELECT {_COLUMNS} FROM trail WHERE kind = coalesce(?, kind) AND starts_with(subject, ?) ORDER BY number"
    return [Entry(*row) for row in connection.execute(query, [kind, prefix]).fetchall()]


def append(connection: Connection, who: str, event: Event[Any]) -> None:
    """For `Workspace.changing` alone, which checks the right."""
    number, previous = head(connection)
    query = "SELECT value FROM trail WHERE kind = ? AND subject = ? ORDER BY number DESC LIMIT 1"
    [earlier] = connection.execute(query, [event.kind, event.subject]).fetchone() or ["null"]
    value = msgspec.json.encode(event.value).decode()
    entry = Entry(number + 1, now(), who, event.kind, event.subject, event.action, earlier, value)
    entry = replace(entry, hash=chained(entry, previous))
    connection.execute(
        f"INSERT INTO trail ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", list(astuple(entry))
    )


def events[Value](
    connection: Connection, kind: type[Event[Value]], prefix: str = ""
) -> list[tuple[Entry, Value]]:
    """Oldest first, of the subjects that start with `prefix`."""
    [value_type] = get_args(vars(kind)["__orig_bases__"][0])
    found = entries(connection, kind.kind, prefix)
    return [(entry, msgspec.json.decode(entry.value, type=value_type)) for entry in found]


def latest_values[Value](connection: Connection, kind: type[Event[Value]]) -> dict[str, Value]:
    return {entry.subject: value for entry, value in events(connection, kind)}
