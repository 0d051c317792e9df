import subprocess
import sys

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.job_notes import dismiss, interrupted
from shiftwatch.core.store.run import Request
from tests.builders import folder_of


def test_a_killed_job_shows_as_interrupted(opened):
    script = """
from shiftwatch.core.home import Home
from shiftwatch.core.store.job_notes import noted
with noted(Home.at(), "Long work"):
    print(flush=True)
    input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        assert interrupted(opened.home) == []
        process.kill()
    [note] = interrupted(opened.home)
    assert note.title == "Long work"
    dismiss(opened.home, note)
    assert interrupted(opened.home) == []


def test_a_check_that_is_killed_while_it_waits_keeps_its_request_until_its_set_is_deleted(
    opened, sets, tmp_path
):
    stored = add_path(opened, folder_of(tmp_path / "a", 2), Reading())
    script = f"""
import threading
from shiftwatch.core.store import jobs
from shiftwatch.core.store.run import Request
from shiftwatch.core.store.workspace import Workspace
begun = threading.Event()
jobs.start(Workspace.open(), "First", "", lambda: (begun.set(), input()))
begun.wait()
job = jobs.start(Workspace.open(), "Second", "", print, request=Request("kind", {{"reference": "{stored.id}"}}, {{}}))
while job.stage == "Starting" and not job.finished:
    threading.Event().wait(0.01)
print(flush=True)
threading.Event().wait()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.kill()
    assert [note.request for note in interrupted(opened.home)] == [
        None,
        Request("kind", {"reference": stored.id}, {}),
    ]
    sets.delete(stored)
    assert [note.title for note in interrupted(opened.home)] == ["First"]
