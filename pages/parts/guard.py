"""Checks every request before Streamlit sees it: pages, the WebSocket, uploads and media alike."""

import hmac
from urllib.parse import parse_qs, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.access import Access, access_for, is_loopback

_COOKIE = "shiftwatch_access"
_HEALTH = "/_stcore/health"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; font-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval'; "
    "worker-src 'self' blob:; frame-ancestors 'none'; base-uri 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Shiftwatch</title>
<meta name="color-scheme" content="light dark">
<body style="font-family: sans-serif; max-width: 26rem; margin: 20vh auto"><h1>Shiftwatch</h1>
<form method="post"><p>{message}</p><label>Access token <input name="token" type="password" autofocus></label>
<button>Sign in</button></form></body></html>"""


def server_access() -> Access:
    return access_for(st.get_option("server.address") or "")


class Guard:
    def __init__(self, app: ASGIApp, access: Access | None = None) -> None:
        self.app, self.access = app, access or server_access()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = await self._refusal(HTTPConnection(scope), receive)
        if refusal and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        return await (refusal or self.app)(scope, receive, send_with_headers)

    async def _refusal(self, request: HTTPConnection, receive: Receive) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._answers_to(host):
            return PlainTextResponse("Unknown host name. The operator can add it to SHIFTWATCH_HOSTS.", 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        offered = (request.cookies.get(_COOKIE, ""), bearer)
        if self.access.token is None or request.scope["path"] == _HEALTH or any(map(self._is_token, offered)):
            return None
        if request.scope.get("method") == "POST":
            return await self._sign_in(request, receive)
        return HTMLResponse(
            _SIGN_IN.format(message="Ask whoever runs this server for its access token."), 401
        )

    def _answers_to(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # A page that rebinds its own name to this server still lacks the token's cookie.
        any_name = self.access.token is not None and not self.access.hosts
        return any_name or is_loopback(name) or name in self.access.hosts

    def _is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(), (self.access.token or "").encode())

    async def _sign_in(self, request: HTTPConnection, receive: Receive) -> Response:
        body = b""
        while len(body) < 4096:
            message = await receive()
            body += message.get("body", b"")
            if not message.get("more_body"):
                break
        token = parse_qs(body[:4096].decode(errors="replace")).get("token", [""])[0].strip()
        if not self._is_token(token):
            return HTMLResponse(_SIGN_IN.format(message="That is not this server's access token."), 401)
        # An address of only a query keeps the browser on this page, so that a deep link survives.
        response = RedirectResponse(f"?{request.url.query}", 303)
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(_COOKIE, token, httponly=True, samesite="lax", secure=secure)
        return response
