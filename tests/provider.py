"""The smallest OpenID Connect provider, on loopback. It signs in whoever `user` names, without a form."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


def new_key():
    return RSAKey.generate_key(2048, {"kid": "only"})


class Provider(ThreadingHTTPServer):
    user, nonce = "", ""
    claims = None
    """What the ID token says of the person, in place of `user` as a verified address."""
    user_info = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.published_key = self.signing_key = new_key()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def answer(self, value, status=200, **headers):
        self.send_response(status)
        for name, text in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            query = dict(parse_qsl(address.query))
            provider.nonce = query["nonce"]
            self.answer(
                {},
                302,
                Location=f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}",
            )
        elif address.path == "/userinfo":
            known = provider.user_info and self.headers["Authorization"] == "Bearer a"
            self.answer(provider.user_info if known else {}, 200 if known else 401)
        elif address.path == "/keys":
            self.answer({"keys": [provider.published_key.as_dict(private=False)]})
        else:
            paths = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
                "userinfo_endpoint": "/userinfo",
            }
            self.answer({name: provider.url + path for name, path in paths.items()})

    def do_POST(self):
        provider, now = self.server, int(time.time())
        self.rfile.read(int(self.headers["Content-Length"]))
        person = provider.claims or {"email": provider.user, "email_verified": True}
        claims = {"iss": provider.url, "aud": "id", "sub": "1", "nonce": provider.nonce} | person
        token = jwt.encode(
            {"alg": "RS256", "kid": "only"}, claims | {"iat": now, "exp": now + 60}, provider.signing_key
        )
        self.answer({"access_token": "a", "token_type": "Bearer", "id_token": token})
