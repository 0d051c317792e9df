"""The ways in: none needed, an access token, a trusted proxy, or OpenID Connect."""

import hmac
import html
import logging
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ..errors import InputError, explain
from ..home import Home
from .people import Person, name_of
from .settings import Access, Provider, Proxy

CALLBACK = "/signed-in"
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Shiftwatch</title>
<meta name="color-scheme" content="light dark">
<body style="font-family: sans-serif; max-width: 26rem; margin: 20vh auto">
<h1>Shiftwatch</h1><p>{}</p>{}</body></html>"""
_TOKEN_FORM = """<form method="post"><label>Access token <input name="token" type="password" autofocus></label>
<button>Sign in</button></form>"""


def _page(message: str, status: int, form: str = "") -> Response:
    return HTMLResponse(_PAGE.format(html.escape(message), form), status)


class Door:
    """Open: for a server that only this machine can reach."""

    session_key = ""

    def user(self, connection: HTTPConnection) -> str | None:
        """Who is there; None if they must sign in first."""
        return ""

    async def sign_in(self, request: Request) -> Response:
        return _page("Open the dashboard through your organisation's sign-in.", 403)


class ProxyDoor(Door):
    def __init__(self, proxy: Proxy) -> None:
        self.proxy = proxy

    def user(self, connection: HTTPConnection) -> str | None:
        names = connection.headers.getlist(self.proxy.header)
        trusted = connection.client is not None and connection.client.host in self.proxy.addresses
        return names[0] if trusted and len(names) == 1 and names[0] else None


class TokenDoor(Door):
    HOLDER = "holder of the access token"

    def __init__(self, home: Home, token: str) -> None:
        self.token = token
        self.session_key = home.secret("session.key") + token  # A new token ends all sessions.

    def _is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(), self.token.encode())

    def user(self, connection: HTTPConnection) -> str | None:
        bearer = connection.headers.get("authorization", "").removeprefix("Bearer ")
        return self.HOLDER if self._is_token(bearer) else connection.session.get("user")

    async def sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return _page("Ask whoever runs this server for its access token.", 401, _TOKEN_FORM)
        body = b""
        async for part in request.stream():
            if len(body := body + part) > 4096:
                break
        if not self._is_token(parse_qs(body[:4096].decode(errors="replace")).get("token", [""])[0].strip()):
            return _page("That is not this server's access token.", 401, _TOKEN_FORM)
        request.session["user"] = self.HOLDER
        # An address of only a query keeps the browser on this page, so that a deep link survives.
        return RedirectResponse(f"?{request.url.query}", 303)


class ProviderDoor(Door):
    def __init__(self, home: Home, provider: Provider) -> None:
        from authlib.integrations.starlette_client import OAuth

        self.home, self.provider = home, provider
        self.session_key = f"{home.secret('session.key')}{provider.issuer}{provider.verifies_emails}"
        self.client = OAuth().register(
            "provider",
            client_id=provider.client_id,
            client_secret=provider.client_secret,
            server_metadata_url=f"{provider.issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256"},
        )

    def user(self, connection: HTTPConnection) -> str | None:
        person = connection.session.get("person")
        return connection.session["name"] if person and self.provider.admits(Person(*person)) else None

    async def sign_in(self, request: Request) -> Response:
        if request.url.path != CALLBACK and "text/html" not in request.headers.get("accept", ""):
            return _page("Sign in first.", 401)
        try:
            if request.url.path != CALLBACK:
                request.session["next"] = f"{request.url.path}?{request.url.query}"
                return await self.client.authorize_redirect(request, self.provider.url + CALLBACK)
            token = await self.client.authorize_access_token(request)
            claims = token["userinfo"]
            about = claims if self.provider.vouched_email(claims) else await self._user_info(token)
        except Exception as error:  # Authlib raises its own types, its HTTP client's and its JWT library's.
            logging.getLogger(__name__).warning("Sign-in failed: %r", error)
            return _page(
                "Signing in did not work. Open the dashboard again, or ask whoever runs this server.", 401
            )
        person = Person(claims["iss"], claims["sub"], self.provider.vouched_email(about))
        if not self.provider.admits(person):
            return _page(_refusal(person, about.get("email")), 403)
        try:
            request.session.update(person=list(person), name=name_of(self.home, person))
        except (InputError, OSError) as error:
            return _page(explain(error), 500)
        return RedirectResponse(self.provider.url + request.session.pop("next", "/"), 303)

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
        return ProviderDoor(home, access.provider)
    if access.proxy:
        return ProxyDoor(access.proxy)
    return TokenDoor(home, access.token) if access.token else Door()
