"""Who may reach the dashboard, and which of the server's folders it may read. docs/deployment.md has the settings."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..environment import Name, is_loopback, setting
from ..errors import InputError
from ..home import Home
from ..wording import listing
from .people import Person

_SHORTEST_TOKEN = 16
_SUBJECT = "sub:"
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0", "")


@dataclass(frozen=True)
class Provider:
    """An OpenID Connect provider."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    url: str
    """The dashboard's own address, as browsers reach it."""
    users: list[str]
    """Patterns of email addresses, patterns of subjects after `sub:`, or `*` for all."""
    verifies_emails: bool = False
    """The operator's word, for a provider that never says whether an address is verified."""

    def vouched_email(self, claims: Mapping[str, Any]) -> str:
        """Empty unless the address is known to be the person's own. Some providers write true as text."""
        verified = claims.get("email_verified")
        vouched = self.verifies_emails if verified is None else str(verified).lower() == "true"
        return str(claims.get("email") or "") if vouched else ""

    def admits(self, person: Person) -> bool:
        return any(_is_named(person, entry) for entry in self.users)


def _is_named(person: Person, entry: str) -> bool:
    if entry.startswith(_SUBJECT):
        return fnmatchcase(person.subject, entry.removeprefix(_SUBJECT))
    # A subject may be a user name that its owner chose, so it never passes for an address.
    if entry == "*" or (entry == person.subject and "@" not in entry):
        return True
    return bool(person.email) and fnmatchcase(person.email.lower(), entry.lower())


@dataclass(frozen=True)
class Proxy:
    """A reverse proxy that signs users in, and names them in a header."""

    addresses: list[str]
    header: str


@dataclass(frozen=True)
class Access:
    """With no token, provider or proxy, only this machine can connect."""

    hosts: list[str] = field(default_factory=list)
    """Names that the server answers to, besides loopback."""
    roots: list[Path] | None = None
    """None where any folder may be read."""
    token: str | None = field(default=None, repr=False)
    provider: Provider | None = None
    proxy: Proxy | None = None


def _words(name: Name) -> list[str]:
    return setting(name).lower().replace(",", " ").split()


def _is_on(name: Name) -> bool:
    if (value := " ".join(_words(name))) not in (*_YES, *_NO):
        raise InputError(
            f"SHIFTWATCH_{name} must be true or false, but is '{value}'. Set it, and start again."
        )
    return value in _YES


def _together(*names: Name) -> list[str] | None:
    """Settings of which one makes all the others necessary."""
    values = {f"SHIFTWATCH_{name}": setting(name) for name in names}
    if any(values.values()) and (lacking := [name for name, value in values.items() if not value]):
        raise InputError(f"This way of signing in also needs {listing(lacking)}. Set it, and start again.")
    return list(values.values()) if any(values.values()) else None


def access_for(home: Home, address: str) -> Access:
    """Listening beyond loopback, or answering to another name, makes the server a shared one."""
    hosts = _words("HOSTS")
    roots = [Path(root) for root in setting("ROOTS").split(os.pathsep) if root]
    if settings := _together("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "URL", "USERS"):
        issuer, client_id, client_secret, url, users = settings
        if not (issuer.startswith("https://") or is_loopback(urlsplit(issuer).hostname or "")):
            raise InputError(f"SHIFTWATCH_OIDC_ISSUER must start with https://, but is {issuer}.")
        provider = Provider(
            issuer.rstrip("/"),
            client_id,
            client_secret,
            url.rstrip("/"),
            users.replace(",", " ").split(),
            verifies_emails=_is_on("OIDC_EMAILS_VERIFIED"),
        )
        return Access([*hosts, urlsplit(url).hostname or ""], roots, provider=provider)
    if settings := _together("PROXY", "USER_HEADER"):
        if not hosts:
            raise InputError(
                "Behind a proxy, name the dashboard's host in SHIFTWATCH_HOSTS, and start again."
            )
        return Access(hosts, roots, proxy=Proxy(_words("PROXY"), settings[1].lower()))
    token = setting("TOKEN")
    if is_loopback(address) and not (hosts or token):
        return Access(roots=roots or None)
    if token and len(token) < _SHORTEST_TOKEN:
        raise InputError(f"SHIFTWATCH_TOKEN needs at least {_SHORTEST_TOKEN} characters. Set a longer one.")
    return Access(hosts, roots, token or home.secret("access.token"))
