"""A workspace, with whoever is acting in it. Every change to its records goes through `changing`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from ..errors import InputError
from ..files import write_whole
from ..home import Home
from .actor import Actor, Right, system_user
from .database import HEAD, Connection, history_lock, transaction
from .trail import Entry, Event, append, entries, head, noted_head


class NotAllowedError(InputError):
    """The actor lacks the right to a change or a read."""


class _HeadRewritten(Event[None]):
    kind = "trail"


@dataclass(frozen=True)
class Change:
    """A transaction in which events are appended. All of it is kept, or none."""

    connection: Connection
    workspace: "Workspace"

    def append(self, event: Event[Any]) -> None:
        self.workspace.require(type(event))
        append(self.connection, self.workspace.actor.name, event)


@dataclass(frozen=True)
class Workspace:
    home: Home
    actor: Actor

    @classmethod
    def open(cls, path: Path | None = None, actor: Actor | None = None) -> "Workspace":
        """By default the one that the environment names, for the operating system's user."""
        return cls(Home.at(path), actor or system_user())

    def for_upkeep(self) -> "Workspace":
        """For what is done whoever happens to be there, such as sealing what an older release stored.

        Or for a step of work whose own right has been checked, such as the labels that finishing an audit adds.
        """
        return replace(self, actor=replace(self.actor, rights=frozenset(Right)))

    def require(self, kind: type[Event[Any]]) -> None:
        """Long or destructive work calls this first, and not only when it records."""
        if kind.right:
            self.need(kind.right)

    def may(self, right: Right) -> bool:
        return right in self.actor.rights

    def need(self, right: Right) -> None:
        if not self.may(right):
            raise NotAllowedError(f"{self.actor.name} may not {right}. Ask an administrator of this server.")

    def reading(self) -> AbstractContextManager[Connection]:
        self.need(Right.READ)
        return transaction(self.home)

    def trail(self) -> list[Entry]:
        with self.reading() as connection:
            return entries(connection)

    def folders_lock(self) -> FileLock:
        """Over the folders of sets and models. Take it before the history's lock, never after."""
        return FileLock(self.home / "folders.lock", is_singleton=True)

    def record(self, event: Event[Any]) -> None:
        with self.changing(type(event)) as change:
            change.append(event)

    @contextmanager
    def changing(self, kind: type[Event[Any]]) -> Iterator[Change]:
        self.require(kind)
        with history_lock(self.home):
            with transaction(self.home) as connection:
                change = Change(connection, self)
                if (noted := noted_head(self.home)) is None and head(connection)[0]:
                    change.append(_HeadRewritten(HEAD, f"Found {HEAD} missing, and wrote it again", None))
                elif noted is None:
                    write_whole(self.home / HEAD, msgspec.json.encode(head(connection)))
                number, last = noted or (0, "")
                query = "SELECT 1 FROM trail WHERE number = ? AND hash = ?"
                intact = not number or connection.execute(query, [number, last]).fetchone()
                yield change
                latest = head(connection)
            if intact:  # Otherwise the note stays, as evidence for `verify`.
                # The change is stored by now, and the next one brings the note up to date.
                with suppress(OSError):
                    write_whole(self.home / HEAD, msgspec.json.encode(latest))
