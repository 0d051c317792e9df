"""Who may reach the dashboard, and which of the server's folders it may read. docs/deployment.md has the settings."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..environment import Name, is_loopback, setting
from ..errors import InputError
from ..home import Home
from ..wording import listing
from .people import Person
from .visits import LONGEST_HOURS

_SHORTEST_TOKEN = 16
_USUAL_HOURS = 12
_SUBJECT = "sub:"
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0", "")


@dataclass(frozen=True)
class Provider:
    """An OpenID Connect provider."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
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
    sign_out_url: str = ""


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
    url: str = ""
    """The dashboard's own address, as browsers reach it."""
    hours: float = _USUAL_HOURS
    """For which a sign-in holds."""

    @property
    def base(self) -> str:
        return urlsplit(self.url).path

    @property
    def is_shared(self) -> bool:
        return bool(self.token or self.provider or self.proxy)

    @property
    def can_sign_out(self) -> bool:
        """Behind a proxy, only the proxy can end its sign-in."""
        return bool(self.proxy.sign_out_url if self.proxy else self.is_shared)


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


def own_url() -> str:
    url = setting("URL").strip().rstrip("/")
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*", url):
        raise InputError(
            f"SHIFTWATCH_URL must be an address such as https://example.org/shiftwatch, but is {url}. "
            "Set it, and start again."
        )
    return url


def _hours() -> float:
    text = setting("SIGN_IN_HOURS").strip() or str(_USUAL_HOURS)
    if not (re.fullmatch(r"\d+(\.\d+)?", text) and 0 < float(text) <= LONGEST_HOURS):
        raise InputError(
            f"SHIFTWATCH_SIGN_IN_HOURS must be a number above 0 and up to {LONGEST_HOURS}, but is '{text}'."
        )
    return float(text)


def access_for(home: Home, address: str) -> Access:
    """Listening beyond loopback, or answering to another name, makes the server a shared one."""
    url = own_url()
    return replace(_way_in(home, address, urlsplit(url).hostname or ""), url=url, hours=_hours())


def _way_in(home: Home, address: str, own_host: str) -> Access:
    hosts = [*_words("HOSTS"), *([own_host] if own_host and not is_loopback(own_host) else [])]
    roots = [Path(root) for root in setting("ROOTS").split(os.pathsep) if root]
    if settings := _together("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "USERS"):
        issuer, client_id, client_secret, users = settings
        if not own_host:
            raise InputError("This way of signing in also needs SHIFTWATCH_URL. Set it, and start again.")
        if not (issuer.startswith("https://") or is_loopback(urlsplit(issuer).hostname or "")):
            raise InputError(f"SHIFTWATCH_OIDC_ISSUER must start with https://, but is {issuer}.")
        provider = Provider(
            issuer.rstrip("/"),
            client_id,
            client_secret,
            users.replace(",", " ").split(),
            verifies_emails=_is_on("OIDC_EMAILS_VERIFIED"),
        )
        return Access(hosts, roots, provider=provider)
    if settings := _together("PROXY", "USER_HEADER"):
        if not hosts:
            raise InputError(
                "Behind a proxy, name the dashboard's host in SHIFTWATCH_HOSTS, and start again."
            )
        return Access(
            hosts, roots, proxy=Proxy(_words("PROXY"), settings[1].lower(), setting("SIGN_OUT_URL").strip())
        )
    token = setting("TOKEN")
    if is_loopback(address) and not (hosts or token):
        return Access(roots=roots or None)
    if token and len(token) < _SHORTEST_TOKEN:
        raise InputError(f"SHIFTWATCH_TOKEN needs at least {_SHORTEST_TOKEN} characters. Set a longer one.")
    return Access(hosts, roots, token or home.secret("access.token"))
