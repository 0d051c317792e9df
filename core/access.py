"""Who may reach the dashboard, and which of the server's folders it may read."""

import ipaddress
import os
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError
from .workspace import secret

_SHORTEST_TOKEN = 16


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Access:
    token: str | None
    """None where only this machine can connect."""
    hosts: list[str]
    """Names that the server answers to, besides loopback. Empty with a token means any."""
    roots: list[Path] | None
    """None where any folder may be read."""


def access_for(address: str) -> Access:
    """Listening beyond loopback, or behind a proxy, makes the server a shared one."""
    hosts = os.environ.get("SHIFTWATCH_HOSTS", "").lower().replace(",", " ").split()
    roots = [Path(root) for root in os.environ.get("SHIFTWATCH_ROOTS", "").split(os.pathsep) if root]
    token = os.environ.get("SHIFTWATCH_TOKEN")
    if is_loopback(address) and not (hosts or token):
        return Access(None, [], roots or None)
    if token and len(token) < _SHORTEST_TOKEN:
        raise InputError(f"SHIFTWATCH_TOKEN needs at least {_SHORTEST_TOKEN} characters. Set a longer one.")
    return Access(token or secret("access.token"), hosts, roots)
