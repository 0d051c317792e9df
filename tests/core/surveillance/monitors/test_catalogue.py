import runpy

import pytest

from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.monitors.catalogue import MONITORS
from shiftwatch.core.surveillance.monitors.contract import Monitor
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.surveillance.status_report import banner
from shiftwatch.core.verdicts import Level
from tests.builders import pdf_text
from tests.core.surveillance.builders import month_of, plan_on_results, stored

TRIAL = """
from shiftwatch.core.surveillance.monitors.contract import Observation
from shiftwatch.core.surveillance.monitors.signal import Signal
from shiftwatch.core.verdicts import Level

def watch_weekends(watched):
    if (watched.batch.cases.table["date"].dt.day_of_week < 5).all():
        return Observation([Signal("weekends", Level.NONE, "Weekdays only")])
    signal = Signal("weekends", Level.ALARM, "It ran on a weekend", "Nobody was there to read its answers.")
    return Observation([watched.about(signal, 0, [watched.position])])
"""


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "weekends.py").write_text(TRIAL)
    MONITORS.append(Monitor("weekends", 0.25, runpy.run_path(tmp_path / "weekends.py")["watch_weekends"]))
    yield
    MONITORS.pop()


def test_a_new_monitor_takes_one_file_and_one_entry(listed, opened, tmp_path):
    plan = plan_on_results(opened, tmp_path)
    [run] = add_batches(opened, plan, stored(opened, tmp_path, month_of(1), "January")).runs
    status = status_of(opened, plan.id)
    [(_, look)], [finding] = status.looks, status.open_findings
    assert look.images.alarm_line == pytest.approx(0.05 / 12 * 0.3 / 1.25 / 2)
    assert (run.level, run.headline, finding.run) == (Level.ALARM, "It ran on a weekend", run.id)
    assert status.state[0] is Level.ALARM and "Nobody was there" in banner(status).text
    assert "Weekends All Alarm: It ran on a weekend" in pdf_text(run_pdf(opened, run))
    assert "Weekends Alarm: It ran on a" in pdf_text(issued_pdf(opened, issue_report(opened, plan).id))
