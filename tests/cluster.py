"""A Dask cluster of real processes on loopback, started as docs/deployment.md says."""

import os
import subprocess
import sys
from pathlib import Path

from distributed import Client, Security

from tests.builders import free_port

_QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, *, tls=False):
        self.folder, self.processes, self.workers = folder, [], []
        self.protocol, port = "tls" if tls else "tcp", free_port()
        self.address = f"{self.protocol}://127.0.0.1:{port}"
        self.settings = {"SHIFTWATCH_CLUSTER": self.address}
        security = Security.temporary() if tls else None
        if security:
            (both := folder / "cluster.pem").write_text(security.tls_client_key + security.tls_client_cert)
            for name in ("CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT"):
                self.settings[f"DASK_DISTRIBUTED__COMM__TLS__{name}"] = str(both)
        self._start("scheduler", "--port", str(port))
        self.client = Client(self.address, security=security, timeout=60, set_as_default=False)

    def _start(self, *arguments, **settings):
        command = [Path(sys.executable).with_name("dask"), *arguments, "--protocol", self.protocol, *_QUIET]
        environment = os.environ | self.settings | {"OMP_NUM_THREADS": "1"} | settings
        with (self.folder / "dask.log").open("a") as log:
            self.processes.append(subprocess.Popen(command, env=environment, cwd=self.folder, stderr=log))
        return self.processes[-1]

    def add_worker(self, **settings):
        known = len(self.client.nthreads())
        self.workers.append(self._start("worker", self.address, "--nthreads", "1", "--no-nanny", **settings))
        self.client.wait_for_workers(known + 1, 60)
        return self.workers[-1]

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()
