"""The ways in: none needed, an access token, a trusted proxy, or OpenID Connect."""

import hmac
import logging
import secrets
import time
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response

from ..errors import InputError, explain
from ..home import Home
from .pages import TOKEN_FORM, anchor, page
from .people import Person, name_of
from .settings import Access, Provider, Proxy
from .visits import Visit

CALLBACK = "/signed-in"
_ASK_WHO = "shiftwatch-signed-out"
_A_YEAR = 365 * 24 * 3600


class Door:
    """Open: for a server that only this machine can reach."""

    session_key = ""

    def __init__(self, access: Access) -> None:
        self.access = access

    def visit(self, connection: HTTPConnection) -> Visit | None:
        """Who is there; None if they must sign in first. The guard checks that the visit has not ended."""
        return Visit("")

    async def sign_in(self, request: Request) -> Response:
        return page("Open the dashboard through your organisation's sign-in.", 403)

    async def signed_out(self, request: Request) -> Response:
        request.session.clear()
        return page("You have signed out.", 200, await self._ways_on())

    async def _ways_on(self) -> str:
        return anchor(f"{self.access.base}/", "Sign in again")

    def _begin(self, name: str, visit_id: str = "", *, is_person: bool) -> Visit:
        began = time.time()
        return Visit(
            name, visit_id or secrets.token_hex(16), began, began + 3600 * self.access.hours, is_person
        )

    def _in_the_cookie(self, connection: HTTPConnection) -> Visit | None:
        return Visit(*kept) if (kept := connection.session.get("visit")) else None


class ProxyDoor(Door):
    """Each request is a visit of its own, so a socket that has run its hours must pass the proxy again."""

    def __init__(self, access: Access, proxy: Proxy) -> None:
        super().__init__(access)
        self.proxy = proxy

    def visit(self, connection: HTTPConnection) -> Visit | None:
        names = connection.headers.getlist(self.proxy.header)
        trusted = connection.client is not None and connection.client.host in self.proxy.addresses
        if not (trusted and len(names) == 1 and names[0]):
            return None
        return self._begin(name := _as_written(names[0]), f"through the proxy: {name}", is_person=True)

    async def signed_out(self, request: Request) -> Response:
        if self.proxy.sign_out_url:
            return RedirectResponse(self.proxy.sign_out_url, 303)
        return page("Sign out of your organisation's sign-in, or close the browser.", 200)


def _as_written(header: str) -> str:
    """Starlette reads every header as Latin-1. Proxies send UTF-8, except for a few old ones."""
    with suppress(UnicodeDecodeError):
        header = header.encode("latin-1").decode()
    return unicodedata.normalize("NFC", header)


class TokenDoor(Door):
    HOLDER = "holder of the access token"

    def __init__(self, access: Access, home: Home, token: str) -> None:
        super().__init__(access)
        self.token = token
        self.session_key = home.secret("session.key") + token  # A new token ends all sessions.

    def _is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(), self.token.encode())

    def visit(self, connection: HTTPConnection) -> Visit | None:
        bearer = connection.headers.get("authorization", "").removeprefix("Bearer ")
        return Visit(self.HOLDER) if self._is_token(bearer) else self._in_the_cookie(connection)

    async def sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return page("Ask whoever runs this server for its access token.", 401, TOKEN_FORM)
        body = b""
        async for part in request.stream():
            if len(body := body + part) > 4096:
                break
        if not self._is_token(parse_qs(body[:4096].decode(errors="replace")).get("token", [""])[0].strip()):
            return page("That is not this server's access token.", 401, TOKEN_FORM)
        request.session["visit"] = self._begin(self.HOLDER, is_person=False)
        # An address of only a query keeps the browser on this page, so that a deep link survives.
        return RedirectResponse(f"?{request.url.query}", 303)


class ProviderDoor(Door):
    def __init__(self, access: Access, home: Home, provider: Provider) -> None:
        from authlib.integrations.starlette_client import OAuth

        super().__init__(access)
        self.home, self.provider = home, provider
        self.session_key = f"{home.secret('session.key')}{provider.issuer}{provider.verifies_emails}"
        self.client = OAuth().register(
            "provider",
            client_id=provider.client_id,
            client_secret=provider.client_secret,
            server_metadata_url=f"{provider.issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256"},
        )

    def visit(self, connection: HTTPConnection) -> Visit | None:
        person = connection.session.get("person")
        return self._in_the_cookie(connection) if person and self.provider.admits(Person(*person)) else None

    async def signed_out(self, request: Request) -> Response:
        return self._asking_who(await super().signed_out(request))

    def _asking_who(self, response: Response, seconds: int = _A_YEAR) -> Response:
        """The provider still knows the last person, and would let the next one in under their name."""
        secure = self.access.url.startswith("https:")
        response.set_cookie(
            _ASK_WHO, "1", seconds, path=self.access.base or "/", secure=secure, httponly=True
        )
        return response

    async def _ways_on(self) -> str:
        ending = None
        with suppress(Exception):  # Signing out here needs no provider.
            ending = (await self.client.load_server_metadata()).get("end_session_endpoint")
        return await super()._ways_on() + (
            anchor(ending, "Also sign out of the sign-in service") if ending else ""
        )

    async def sign_in(self, request: Request) -> Response:
        if request.url.path != CALLBACK and "text/html" not in request.headers.get("accept", ""):
            return page("Sign in first.", 401)
        try:
            if request.url.path != CALLBACK:
                request.session["next"] = f"{request.url.path}?{request.url.query}"
                asking = {"prompt": "login"} if _ASK_WHO in request.cookies else {}
                return await self.client.authorize_redirect(request, self.access.url + CALLBACK, **asking)
            token = await self.client.authorize_access_token(request)
            claims = token["userinfo"]
            about = claims if self.provider.vouched_email(claims) else await self._user_info(token)
        except Exception as error:  # Authlib raises its own types, its HTTP client's and its JWT library's.
            logging.getLogger(__name__).warning("Sign-in failed: %r", error)
            return page(
                "Signing in did not work. Open the dashboard again, or ask whoever runs this server.", 401
            )
        person = Person(claims["iss"], claims["sub"], self.provider.vouched_email(about))
        if not self.provider.admits(person):
            return self._asking_who(page(_refusal(person, about.get("email")), 403, await super()._ways_on()))
        try:
            request.session.update(
                person=list(person), visit=self._begin(name_of(self.home, person), is_person=True)
            )
        except (InputError, OSError) as error:
            return page(explain(error), 500)
        return self._asking_who(RedirectResponse(self.access.url + request.session.pop("next", "/"), 303), 0)

    async def _user_info(self, token: dict[str, Any]) -> Mapping[str, Any]:
        """What UserInfo says of the address, or else the ID token. Authlib refuses an answer about another subject."""
        claims = token["userinfo"]
        if claims.get("email") and claims.get("email_verified") is not None:
            return claims
        try:
            answer = await self.client.userinfo(token=token)
        except Exception as error:  # A person who is admitted by subject needs no answer.
            logging.getLogger(__name__).warning("UserInfo was not used: %r", error)
            return claims
        return answer if answer.get("email") else claims


def _refusal(person: Person, email: str | None) -> str:
    if email and not person.email:
        return (
            f"The sign-in service does not confirm that {email} is your address. Verify it there, or ask "
            f"whoever runs this server to admit the subject {person.subject}."
        )
    who = person.email or f"The subject {person.subject}"
    return f"{who} is not among this server's users. Ask whoever runs it."


def door_for(home: Home, access: Access) -> Door:
    if access.provider:
        return ProviderDoor(access, home, access.provider)
    if access.proxy:
        return ProxyDoor(access, access.proxy)
    return TokenDoor(access, home, access.token) if access.token else Door(access)
