"""A real Orthanc on loopback, and a proxy before it that fails on demand."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests

from tests.builders import free_port, until
from tests.studies import as_bytes

ORTHANC = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
USER, PASSWORD = "reader", "zqsecret"


class Orthanc:
    def __init__(self, port):
        self.root, self.session = f"http://127.0.0.1:{port}", requests.Session()
        self.session.auth, self.session.trust_env = (USER, PASSWORD), False
        self.environment = {
            "SHIFTWATCH_PACS_URL": f"{self.root}/dicom-web",
            "SHIFTWATCH_PACS_USER": USER,
            "SHIFTWATCH_PACS_PASSWORD": PASSWORD,
        }

    def is_up(self):
        with suppress(requests.ConnectionError):
            return self.session.get(f"{self.root}/system").ok
        return False

    def store(self, objects):
        for each in objects:
            content = each if isinstance(each, bytes) else as_bytes(each)
            self.session.close()  # Orthanc ends idle connections, and a request sent just then would be lost.
            self.session.post(f"{self.root}/instances", content).raise_for_status()


@contextmanager
def orthanc(folder, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    usual = {
        "HttpPort": (port := free_port()),
        "RemoteAccessAllowed": False,
        "DicomServerEnabled": False,
        "AuthenticationEnabled": True,
        "RegisteredUsers": {USER: PASSWORD},
        "StorageDirectory": str(folder),
        "SyncStorageArea": False,
        "Plugins": [str(PLUGIN)],
        "DicomWeb": {"Enable": True},
    }
    (folder / "orthanc.json").write_text(json.dumps(usual | settings))
    with subprocess.Popen([ORTHANC, folder / "orthanc.json"], stderr=subprocess.DEVNULL) as process:
        try:
            until((server := Orthanc(port)).is_up)
            yield server
        finally:
            process.kill()


class Proxy(ThreadingHTTPServer):
    """`fault(handler)` may change `handler.path`, or answer in the server's place and return True."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behind, self.requests, self.fault = server, [], lambda handler: False
        self.url, self.ended = f"http://127.0.0.1:{self.server_port}/dicom-web", threading.Event()

    def handle_error(self, *_):
        """Clients that give up or are killed are the point."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if not self.server.fault(self):
            self.answer(*self.forwarded())

    def forwarded(self):
        headers = {name: self.headers[name] for name in ("Accept", "Authorization") if name in self.headers}
        with requests.Session() as session:
            session.trust_env = False
            reply = session.get(self.server.behind.root + self.path, headers=headers)
        return reply.status_code, reply.content, {"Content-Type": reply.headers.get("Content-Type", "")}

    def answer(self, status, content=b"", headers=None):
        """Without a length, so that a reply which breaks off looks whole."""
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
        return True

    def hang(self):
        return self.server.ended.wait()

    def log_message(self, *_):
        pass


@contextmanager
def proxy(server):
    with Proxy(server) as running:
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield running
        finally:
            running.ended.set()
            running.shutdown()
