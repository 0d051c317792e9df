"""Commands in processes of their own, forked from one that has imported the large libraries and none of Shiftwatch.

Those imports take five seconds, and most commands far less.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

_LIBRARIES = [
    "cv2",
    "duckdb",
    "matplotlib.figure",
    "pandas",
    "pyarrow.dataset",
    "pydicom",
    "scipy.stats",
    "timm",
    "typer",
]


class Command:
    """A running `shiftwatch`, handled like a `subprocess.Popen`. It appends its output to two files."""

    def __init__(self, arguments, *, stdout, stderr, cwd=None, env=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["__main__", *_LIBRARIES])
        self._process = context.Process(
            target=_main, args=(arguments, stdout, stderr, cwd or Path.cwd(), dict(env or os.environ))
        )
        self._process.start()

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self.poll()

    def kill(self):
        self._process.kill()


def run(arguments, *, cwd=None):
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        status = Command(arguments, stdout=stdout, stderr=stderr, cwd=cwd).wait()
        return subprocess.CompletedProcess(arguments, status, stdout.read_text(), stderr.read_text())


def _main(arguments, stdout, stderr, cwd, environment):
    gc.freeze()  # A collection would copy every inherited page.
    # The fork drops the hooks for its exit, and this one removes scratch folders.
    weakref.finalize._registered_with_atexit = False
    for stream, path in ((sys.stdout, stdout), (sys.stderr, stderr)):
        with path.open("a") as file:
            os.dup2(file.fileno(), stream.fileno())
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["shiftwatch", *arguments]

    from shiftwatch.core.cli import main
    from tests.encodings import reuse_encodings

    reuse_encodings(setattr)
    main()
