import threading
import time
from dataclasses import replace

import pytest

from shiftwatch.core import InputError, progress
from shiftwatch.core.store import jobs
from shiftwatch.core.store.actor import Actor
from shiftwatch.core.store.job_notes import interrupted
from shiftwatch.core.store.workspace import NotAllowedError


def finished(job):
    deadline = time.monotonic() + 20
    while not job.finished and time.monotonic() < deadline:
        time.sleep(0.01)
    assert job.finished
    return job


def test_a_second_click_starts_nothing_and_cancel_stops_the_work(opened):
    started = threading.Event()

    def endless():
        while True:
            progress.report("Counting", 1, 4)
            started.set()
            time.sleep(0.01)

    job = jobs.start(opened, "Endless", "test", endless, request=1)
    assert jobs.start(opened, "Endless", "test", endless, request=1) is job
    waiting = jobs.start(opened, "Next", "test", lambda: 42)
    assert started.wait(20) and (job.stage, job.fraction) == ("Counting", 0.25)
    assert interrupted(opened.home) == []
    job.cancelled = True
    assert finished(job).outcome is None and not job.failure
    assert finished(waiting).outcome == 42


def test_failures_become_messages(opened):
    def failing(error):
        def work():
            raise error

        return finished(jobs.start(opened, "Failing", "test", work)).failure

    assert failing(InputError("Do this.")) == "Do this."
    assert "disk is full" in failing(OSError(28, "No space left on device"))
    assert "error of its own" in failing(KeyError("internal"))


def test_people_cancel_only_their_own_jobs(opened):
    release, colleague = threading.Event(), replace(opened, actor=Actor("colleague"))
    own, theirs = (jobs.start(each, "Long", "test", release.wait, request=1) for each in (opened, colleague))
    with pytest.raises(NotAllowedError, match="Only colleague"):
        jobs.cancel(opened, theirs)
    jobs.cancel(opened, own)
    assert (own.cancelled, theirs.cancelled, theirs in jobs.queue()) == (True, False, True)
    release.set()
    assert finished(theirs).outcome and finished(own) not in jobs.queue()
