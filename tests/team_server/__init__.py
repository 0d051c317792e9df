"""What stands around a shared dashboard, for real and on loopback: Caddy for TLS, and an OpenID provider."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from tests.builders import free_port, until
from tests.conftest import require

HERE = Path(__file__).parent
_CADDYFILE = """{{
    admin off
    auto_https disable_redirects
    skip_install_trust
    servers {{
        protocols h1 h2
    }}
}}
https://127.0.0.1:{port} {{
    bind 127.0.0.1
    tls internal
    {route}
}}
"""


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _running(words, port, log, **options):
    with log.open("w") as stream, subprocess.Popen(words, stdout=stream, stderr=stream, **options) as process:
        try:
            until(lambda: _is_listening(port) or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.kill()


@contextmanager
def tls_proxy(folder, route):
    """Its address. `route` is the body of a site in a Caddyfile."""
    require(shutil.which("caddy"), "Install Debian's caddy.")
    (folder / "Caddyfile").write_text(_CADDYFILE.format(port=(port := free_port()), route=route))
    own = os.environ | {"XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with _running(["caddy", "run"], port, folder / "caddy.log", cwd=folder, env=own):
        until(lambda: "certificate obtained" in (folder / "caddy.log").read_text())
        yield f"https://127.0.0.1:{port}"


@contextmanager
def openid_provider(folder, dashboard):
    """The settings with which that dashboard uses it."""
    require(shutil.which("npm"), "Install Node.js 26.")
    with FileLock(folder.parent.parent / "npm.lock"):
        if not (HERE / "node_modules").exists():
            subprocess.run(["npm", "ci", "--silent", "--no-audit", "--no-fund"], cwd=HERE, check=True)
    words = ["node", HERE / "provider.js", str(port := free_port()), f"{dashboard}/signed-in"]
    with _running(words, port, folder / "provider.log"):
        yield {
            "SHIFTWATCH_OIDC_ISSUER": f"http://127.0.0.1:{port}",
            "SHIFTWATCH_OIDC_CLIENT_ID": "shiftwatch",
            "SHIFTWATCH_OIDC_CLIENT_SECRET": "secret",
            "SHIFTWATCH_USERS": "*@example.org",
            "SHIFTWATCH_URL": dashboard,
        }
