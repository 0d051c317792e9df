"""Checks every request before Streamlit sees it: pages, the WebSocket, uploads and media alike."""

from collections.abc import Mapping
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..environment import is_loopback
from ..home import Home
from ..store.actor import Actor, system_user
from .settings import Access
from .sign_in import door_for

_USER = "x-shiftwatch-user"
_HEALTH = "/_stcore/health"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; font-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; script-src 'self' blob: 'unsafe-inline' 'wasm-unsafe-eval'; "
    "worker-src 'self' blob:; frame-ancestors 'none'; base-uri 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def signed_in(headers: Mapping[str, str]) -> Actor:
    """Of a request that has passed the guard. On a private server, the operating system's user acts."""
    name = unquote(headers.get(_USER, ""))
    return Actor(name) if name else system_user()


class Guard:
    def __init__(self, app: ASGIApp, home: Home, access: Access) -> None:
        self.app, self.access, self.door = app, access, door_for(home, access)
        self._checked: ASGIApp = self._check
        if self.door.session_key:
            secure = bool(self.access.provider and self.access.provider.url.startswith("https:"))
            self._checked = SessionMiddleware(
                self._check, self.door.session_key, "shiftwatch", 12 * 3600, https_only=secure
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self.app if scope["type"] == "lifespan" else self._checked)(scope, receive, send_with_headers)

    async def _check(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        refusal, user = self._foreign(connection), self.door.user(connection)
        if refusal is None and (user is not None or scope["path"] == _HEALTH):
            # Whatever the browser sent under this name is replaced. The session is the door's alone.
            headers = [
                (name, value) for name, value in scope["headers"] if name.decode("latin-1").lower() != _USER
            ]
            inner = {name: value for name, value in scope.items() if name != "session"}
            await self.app(
                inner | {"headers": [*headers, (_USER.encode(), quote(user or "").encode())]}, receive, send
            )
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (refusal or await self.door.sign_in(Request(scope, receive)))(scope, receive, send)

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
