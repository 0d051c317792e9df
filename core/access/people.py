"""People who sign in through OpenID Connect, and the name that each has in the audit trail."""

from typing import NamedTuple

import msgspec
from filelock import FileLock

from ..errors import InputError
from ..files import write_whole
from ..home import Home


class Person(NamedTuple):
    """Issuer and subject identify them (OpenID Connect Core 5.7). An address can change, or pass to another."""

    issuer: str
    subject: str
    email: str
    """Empty unless the provider vouches for it."""


def name_of(home: Home, person: Person) -> str:
    """The address of their first sign-in, for good. Whoever has that address later is told apart."""
    path, key = home / "people.json", f"subject {person.subject} at {person.issuer}"
    with FileLock(path.with_suffix(".lock")):
        try:
            names = msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(
                f"The workspace's list of people, {path.name}, is damaged. Copy it back from a backup."
            ) from error
        if key not in names:
            taken = person.email.lower() in map(str.lower, names.values())
            names[key] = f"{person.email} ({key})" if taken else person.email or key
            write_whole(path, msgspec.json.encode(names))
    return names[key]
