"""What the store's tests do to a workspace."""

import io
import signal
import subprocess
import sys

from shiftwatch.core.checks.attention.check import ATTENTION
from shiftwatch.core.checks.attention.result import AttentionResult
from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.intake.archives import Entry
from shiftwatch.core.store.adding import add_upload
from shiftwatch.core.store.run import Request
from shiftwatch.core.store.runs import RunRecorded, insert_run

BATCH = "sets/b87f45843fd"
"""The folder of february.zip in the `sealed` workspace."""
DAMAGE = {
    "empty": lambda whole: b"",
    "truncated": lambda whole: whole[: len(whole) // 2],
    "garbage": lambda whole: b"\xff\x00garbage" * 999,
    "missing": lambda whole: None,
}
KILLED = """
import os, pathlib, sys
from shiftwatch.core import cli
from shiftwatch.core.store import workspace
from zipfile import ZipFile
owner, name, calls = eval(sys.argv.pop(1))
original = getattr(owner, name)
def dying(*arguments, count=iter(range(calls)), **options):
    if next(count, None) is None:
        os.kill(os.getpid(), 9)
    return original(*arguments, **options)
setattr(owner, name, dying)
cli.main()
"""


def upload(workspace, folder, name="Upload"):
    files = [Entry(f"top/{path.name}", io.BytesIO(path.read_bytes())) for path in sorted(folder.iterdir())]
    return add_upload(workspace, files, name=name)


def killed_at(step, *command):
    """`step` gives a function, and how many calls of it succeed."""
    done = subprocess.run([sys.executable, "-c", KILLED, step, *map(str, command)], capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr


def each_damage(path):
    whole = path.read_bytes()
    for spoil in DAMAGE.values():
        path.unlink() if (content := spoil(whole)) is None else path.write_bytes(content)
        yield
    path.write_bytes(whole)


def some_run(workspace, subject="Subject"):
    """Recorded without any images."""
    run = ATTENTION.new_run("Test", [], AttentionResult(subject, "gradcam", {}))
    with workspace.changing(RunRecorded) as change:
        insert_run(change, run)
    return run


def shift_run(workspace, reference, deployment):
    set_ids = {"reference": reference.id, "deployment": deployment.id}
    return run_check(workspace, Request("shift", set_ids, ShiftOptions(Settings())))
