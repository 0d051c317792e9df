"""People who have signed in, and the name that each has in the audit trail."""

from typing import NamedTuple

import msgspec
from filelock import FileLock

from ..files import read_state, write_whole
from ..home import Home
from ..store.actor import Right
from ..store.roles import roles_in
from ..store.workspace import Workspace

_PEOPLE = "people.json"


class Person(NamedTuple):
    """Issuer and subject identify them (OpenID Connect Core 5.7). An address can change, or pass to another."""

    issuer: str
    subject: str
    email: str
    """Empty unless the provider vouches for it."""


def name_of(home: Home, person: Person) -> str:
    """The address of their first sign-in, for good. Whoever has that address later is told apart."""
    key = f"subject {person.subject} at {person.issuer}"
    with FileLock(home / "people.lock"):
        if key not in (names := _names(home)):
            taken = person.email.lower() in (
                name.lower() for each, name in names.items() if each.startswith("subject ")
            )
            names[key] = f"{person.email} ({key})" if taken else person.email or key
            write_whole(home / _PEOPLE, msgspec.json.encode(names))
    return names[key]


def note_visitor(home: Home, name: str) -> None:
    """Someone whom a proxy named, so that an administrator can pick them from a list."""
    if name not in _names(home).values():
        with FileLock(home / "people.lock"):
            write_whole(
                home / _PEOPLE, msgspec.json.encode(_names(home) | {f"named by the proxy: {name}": name})
            )


def _names(home: Home) -> dict[str, str]:
    return read_state(home / _PEOPLE, dict[str, str]) or {}


def known_people(workspace: Workspace) -> list[str]:
    """Those who have a role or have signed in."""
    workspace.need(Right.READ)
    names = {
        name.casefold(): name for name in (*_names(workspace.home).values(), *roles_in(workspace.home).named)
    }
    return [names[key] for key in sorted(names)]
