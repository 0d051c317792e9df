"""A person's stay on a shared server, from signing in until it ends."""

import time
from typing import NamedTuple

import msgspec
from filelock import FileLock

from ..files import read_state, write_whole
from ..home import Home

_SIGNED_OUT = "signed-out.json"
LONGEST_HOURS = 24 * 30


class Visit(NamedTuple):
    name: str
    id: str = ""
    """Signing out ends every visit with this ID that began before. Empty for one that nobody can end."""
    since: float = 0
    until: float = float("inf")
    is_person: bool = False


def sign_out(home: Home, visit_id: str) -> None:
    """It is noted here, since a copy of the cookie or an open tab would outlive the browser's own."""
    with FileLock(home / "signed-out.lock"):
        oldest = time.time() - 3600 * LONGEST_HOURS
        kept = {key: when for key, when in _signed_out(home).items() if when > oldest}
        write_whole(home / _SIGNED_OUT, msgspec.json.encode(kept | {visit_id: time.time()}))


def has_signed_out(home: Home, visit: Visit) -> bool:
    return bool(visit.id) and _signed_out(home).get(visit.id, 0) >= visit.since


def _signed_out(home: Home) -> dict[str, float]:
    return read_state(home / _SIGNED_OUT, dict[str, float]) or {}
