"""The few plain pages that the server shows to someone who is not signed in."""

import html

from starlette.responses import HTMLResponse, Response

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Shiftwatch</title>
<meta name="color-scheme" content="light dark">
<body style="font-family: sans-serif; max-width: 26rem; margin: 20vh auto">
<h1>Shiftwatch</h1><p>{}</p>{}</body></html>"""
TOKEN_FORM = """<form method="post"><label>Access token <input name="token" type="password" autofocus></label>
<button>Sign in</button></form>"""


def page(message: str, status: int, more: str = "") -> Response:
    """`more` is HTML."""
    return HTMLResponse(_PAGE.format(html.escape(message), more), status, {"Cache-Control": "no-store"})


def anchor(address: str, words: str) -> str:
    return f'<p><a href="{html.escape(address)}">{html.escape(words)}</a></p>'
