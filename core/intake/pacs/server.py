"""The PACS that the operator named. Its address and credentials come from the environment, and are stored nowhere."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ...environment import is_loopback, setting
from ...errors import InputError

_SECONDS = 60


@dataclass(frozen=True)
class Server:
    url: str
    token: str = field(default="", repr=False)
    user: str = ""
    password: str = field(default="", repr=False)
    authority: str = ""
    """A file of certificates to trust in place of the public ones."""
    timeout: float = _SECONDS

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


def is_named() -> bool:
    return bool(setting("PACS_URL").strip())


def named_server() -> Server:
    if not is_named():
        raise InputError(
            "No PACS is named. Whoever runs Shiftwatch sets SHIFTWATCH_PACS_URL to its DICOMweb address, such as "
            "https://pacs.example.org/dicom-web."
        )
    try:
        timeout = float(setting("PACS_TIMEOUT") or _SECONDS)
    except ValueError:
        timeout = 0
    server = Server(
        setting("PACS_URL").strip().rstrip("/"),
        setting("PACS_TOKEN").strip().removeprefix("Bearer "),
        setting("PACS_USER"),
        setting("PACS_PASSWORD"),
        setting("PACS_CA"),
        timeout,
    )
    _check(server)
    return server


def _check(server: Server) -> None:
    """No message quotes a setting, which may hold a secret."""
    try:
        address = urlsplit(server.url)
        is_address = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError("SHIFTWATCH_PACS_URL must be an address such as https://pacs.example.org/dicom-web.")
    in_the_clear = address.scheme == "http" and not is_loopback(address.hostname or "")
    faults = {
        "SHIFTWATCH_PACS_URL may hold no user, password or query. Give them as SHIFTWATCH_PACS_USER and "
        "SHIFTWATCH_PACS_PASSWORD, or as SHIFTWATCH_PACS_TOKEN": "@" in address.netloc or address.query,
        "Set SHIFTWATCH_PACS_TOKEN, or SHIFTWATCH_PACS_USER with its password, but not both": server.token
        and server.user,
        "SHIFTWATCH_PACS_USER and SHIFTWATCH_PACS_PASSWORD go together. Set both": (
            bool(server.user) != bool(server.password)
        ),
        "SHIFTWATCH_PACS_TOKEN holds a character that no token has. Copy it again": (
            not (server.token.isascii() and server.token.isprintable())
        ),
        "A token or a password is not sent over plain HTTP to another machine. Give an https address, or a tunnel "
        "that starts on this machine": in_the_clear and (server.token or server.user),
        "SHIFTWATCH_PACS_CA must name a file of certificates": server.authority
        and not Path(server.authority).is_file(),
        "SHIFTWATCH_PACS_TIMEOUT must be a number of seconds, from 0.1 to 3600": not 0.1
        <= server.timeout
        <= 3600,
    }
    for fault, holds in faults.items():
        if holds:
            raise InputError(fault + ".")
