import runpy

import pytest

from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.monitors.catalogue import MONITORS
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.surveillance.status_report import banner
from shiftwatch.core.verdicts import Level
from tests.builders import folder_of, pdf_text

TRIAL = """
from shiftwatch.core.surveillance.monitors.contract import Observation, Signal
from shiftwatch.core.verdicts import Level

def watch_volume(watched):
    if len(watched.batches[-1]) * 3 > len(watched.reference):
        return Observation([Signal("volume", Level.NONE, "Usual volume")])
    return Observation([Signal("volume", Level.ALARM, "The volume fell", "Far fewer images came.")])
"""


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "volume.py").write_text(TRIAL)
    MONITORS.append(runpy.run_path(tmp_path / "volume.py")["watch_volume"])
    yield
    MONITORS.pop()


def test_a_new_monitor_takes_one_file_and_one_entry(listed, opened, plan, tmp_path):
    [run] = add_batches(
        opened, plan, add_path(opened, folder_of(tmp_path / "few", 5, seed=1), Reading())
    ).runs
    status = status_of(opened, plan.id)
    [(_, look)], [finding] = status.looks, status.open_findings
    assert (look.signals[-1].monitor, look.signals[-1].level) == ("volume", Level.ALARM)
    assert look.images.alarm_line == pytest.approx(0.05 / 12 / len(MONITORS))
    assert (run.level, run.headline, finding.run) == (Level.ALARM, "The volume fell", run.id)
    assert status.state == (Level.ALARM, "A finding is open") and "Far fewer images" in banner(status).text
    assert "Volume Alarm: The volume fell" in pdf_text(run_pdf(opened, run))
    assert "Far fewer images came" in pdf_text(issued_pdf(opened, issue_report(opened, plan).id))
