import subprocess
import sys
import threading
import time

from shiftwatch.core import InputError, progress
from shiftwatch.core.store import jobs


def finished(job):
    deadline = time.monotonic() + 20
    while not job.finished and time.monotonic() < deadline:
        time.sleep(0.01)
    assert job.finished
    return job


def test_a_second_click_starts_nothing_and_cancel_stops_the_work():
    started = threading.Event()

    def endless():
        while True:
            progress.report("Counting", 1, 4)
            started.set()
            time.sleep(0.01)

    job = jobs.start("Endless", "test", endless, request=1)
    assert jobs.start("Endless", "test", endless, request=1) is job
    waiting = jobs.start("Next", "test", lambda: 42)
    assert started.wait(20) and (job.stage, job.fraction) == ("Counting", 0.25)
    assert jobs.interrupted() == []
    job.cancelled = True
    assert finished(job).outcome is None and not job.failure
    assert finished(waiting).outcome == 42


def test_failures_become_messages():
    def failing(error):
        def work():
            raise error

        return finished(jobs.start("Failing", "test", work)).failure

    assert failing(InputError("Do this.")) == "Do this."
    assert "disk is full" in failing(OSError(28, "No space left on device"))
    assert "error of its own" in failing(KeyError("internal"))


def test_a_killed_job_shows_as_interrupted():
    script = "from shiftwatch.core.workflows.jobs import noted\nwith noted('Long work'):\n print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        assert jobs.interrupted() == []
        process.kill()
    [note] = jobs.interrupted()
    assert note.title == "Long work"
    jobs.dismiss(note)
    assert jobs.interrupted() == []
