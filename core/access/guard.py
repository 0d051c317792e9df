"""Checks every request before Streamlit sees it: pages, the WebSocket and each of its messages, uploads and media."""

import asyncio
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import msgspec
from starlette.datastructures import MutableHeaders
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..environment import is_loopback
from ..errors import DamagedError
from ..home import Home
from ..store.actor import Actor, Role, system_user
from ..store.roles import roles_in
from .media import MediaShown, media_address
from .pages import anchor, page
from .settings import Access
from .sign_in import door_for
from .visits import Visit, has_signed_out, sign_out

SIGN_OUT, STATE = "/sign-out", "/sign-in-state"
_GUEST = "x-shiftwatch-user"
_HEALTH = "/_stcore/health"
_POLICY_VIOLATION = 1008
_SECONDS_BETWEEN_CHECKS = 2
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; font-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; script-src 'self' blob: 'unsafe-inline' 'wasm-unsafe-eval'; "
    "worker-src 'self' blob:; frame-ancestors 'none'; base-uri 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guest(NamedTuple):
    """Someone whom the guard has let in."""

    name: str
    role: Role
    is_person: bool

    @property
    def actor(self) -> Actor:
        """On a private server, the operating system's user acts."""
        return Actor(self.name, self.role.rights, self.is_person) if self.name else system_user()


def guest_of(headers: Mapping[str, str]) -> Guest:
    """Of a request that has passed the guard."""
    return msgspec.json.decode(unquote(headers[_GUEST]), type=Guest)


class Guard:
    def __init__(self, app: ASGIApp, home: Home, access: Access) -> None:
        self.app, self.home, self.access, self.door = app, home, access, door_for(home, access)
        self._media, self._checked = MediaShown(), self._check
        if self.door.session_key:
            # The cookie outlasts its visit, so that a tab can be told that the visit has expired.
            self._checked = SessionMiddleware(
                self._check,
                self.door.session_key,
                "shiftwatch",
                int(3600 * (access.hours + 1)),
                path=access.base or "/",
                https_only=access.url.startswith("https:"),
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if self.access.is_shared and media_address(
                    scope["path"]
                ):  # The next person uses the same browser.
                    headers["Cache-Control"] = "no-store"
            await send(message)

        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] == "http" and scope["path"] == self.access.base:
            return await RedirectResponse(f"{self.access.base}/")(scope, receive, send_with_headers)
        # A proxy may pass the path of SHIFTWATCH_URL on, or take it off.
        if (base := self.access.base) and scope["path"].startswith(f"{base}/"):
            path = scope["path"].removeprefix(base)
            scope = dict(scope, path=path, raw_path=quote(path).encode())
        return await self._checked(scope, receive, send_with_headers)

    async def _check(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        visit, refusal = self.door.visit(connection), self._foreign(connection)
        if refusal is None and scope["path"] == _HEALTH:
            return await self.app(scope, receive, send)
        try:
            guest, why_not = self._admitted(visit)
        except DamagedError as error:
            guest, why_not, refusal = None, "", refusal or page(str(error), 500)
        if scope["type"] == "websocket":
            if refusal or not (guest and visit):
                return await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
            return await self._converse(scope, receive, send, visit, guest)
        if not (answer := refusal or await self._own_answer(Request(scope, receive), visit, guest, why_not)):
            assert guest
            return await self.app(_naming(scope, guest), receive, send)
        return await answer(scope, receive, send)

    def _admitted(self, visit: Visit | None) -> tuple[Guest | None, str]:
        """Or else why not, in the words that an open tab shows."""
        if visit is None:
            return None, "You are no longer signed in."
        if not visit.name:
            return Guest("", Role.ADMINISTRATOR, False), ""
        if has_signed_out(self.home, visit):
            return None, "You have signed out."
        if time.time() >= visit.until:
            return None, "Your sign-in has expired."
        if (role := roles_in(self.home).of(visit.name)) is Role.NONE:
            return None, _no_access(visit)
        return Guest(visit.name, role, visit.is_person), ""

    async def _own_answer(
        self, request: Request, visit: Visit | None, guest: Guest | None, why_not: str
    ) -> Response | None:
        """None where the request goes on to Streamlit."""
        if (path := request.scope["path"]) == STATE:
            state = {"name": guest.name, "role": guest.role} if guest else {"ended": why_not}
            return JSONResponse(state, headers={"Cache-Control": "no-store"})
        if path == SIGN_OUT and self.access.is_shared:
            if request.method != "POST":  # Another site can link here, but the guard refuses its forms.
                return page(
                    "Sign out of Shiftwatch?", 200, '<form method="post"><button>Sign out</button></form>'
                )
            if visit and visit.id:
                sign_out(self.home, visit.id)
            return await self.door.signed_out(request)
        if visit and why_not == _no_access(visit):
            return page(why_not, 403, anchor(self.access.base + SIGN_OUT, "Sign out"))
        if not guest:
            return await self.door.sign_in(request)
        if self.access.is_shared and (media := media_address(path)) and not self._media.has(guest, media):
            return page("This image or file was not shown to you. Open it from your own screen.", 403)
        return None

    async def _converse(self, scope: Scope, receive: Receive, send: Send, visit: Visit, guest: Guest) -> None:
        """An open tab is cut off when its visit ends or its role changes. No message passes after that."""
        if not self.access.is_shared:
            return await self.app(_naming(scope, guest), receive, send)
        is_open = True

        async def holds() -> bool:
            nonlocal is_open
            try:
                unchanged = self._admitted(visit)[0] == guest
            except DamagedError:
                unchanged = False
            if is_open and not unchanged:
                is_open = False
                await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
            return is_open

        async def checked_receive() -> Message:
            coming = asyncio.ensure_future(receive())
            try:
                while True:
                    await asyncio.wait([coming], timeout=_SECONDS_BETWEEN_CHECKS)
                    if coming.done() and coming.result()["type"] != "websocket.receive":
                        return coming.result()
                    if not await holds():
                        return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
                    if coming.done():
                        return coming.result()
            finally:
                coming.cancel()

        async def noting_send(message: Message) -> None:
            if is_open:
                self._media.note(guest, message.get("bytes") or b"")
                await send(message)

        return await self.app(_naming(scope, guest), checked_receive, noting_send)

    def _foreign(self, connection: HTTPConnection) -> Response | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        if not self._answers_to(host):
            return PlainTextResponse("Unknown host name. The operator can add it to SHIFTWATCH_HOSTS.", 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        return None

    def _answers_to(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # A page that rebinds its own name to this server still lacks the token's cookie.
        any_name = self.access.token is not None and not self.access.hosts
        return any_name or is_loopback(name) or name in self.access.hosts


def _no_access(visit: Visit) -> str:
    return f"{visit.name} has no access to this server. Ask one of its administrators."


def _naming(scope: Scope, guest: Guest) -> Scope:
    """Whatever the browser sent under this name is replaced. The session is the door's alone."""
    headers = [(name, value) for name, value in scope["headers"] if name.decode("latin-1").lower() != _GUEST]
    own = _GUEST.encode(), quote(msgspec.json.encode(guest)).encode()
    return {name: value for name, value in scope.items() if name != "session"} | {"headers": [*headers, own]}
