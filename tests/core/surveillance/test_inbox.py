import subprocess

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.surveillance.inbox import monitor_folder
from shiftwatch.core.surveillance.status import status_of
from tests.builders import COMMAND, folder_of


def test_monitoring_twice_and_at_once_counts_each_batch_once(opened, plan, tmp_path):
    inbox = tmp_path / "inbox"
    for month in (1, 2):
        folder_of(inbox / f"2025-0{month}", 8, seed=month)
    rivals = [
        subprocess.Popen([COMMAND, "monitor", "Plan", inbox], stdout=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [rival.wait() for rival in rivals] == [0, 0]
    before = status_of(opened, plan.id).looks
    assert [look.batch for _, look in before] == ["2025-01", "2025-02"]
    (inbox / "2025-01").rename(inbox / "renamed")
    folder_of(inbox / "2025-02", 14, seed=2)
    (inbox / "2025-00").mkdir()
    arrivals = monitor_folder(opened, plan, inbox, Reading())
    assert [run.sets[1].accounting.used for run in arrivals.runs] == [6]
    assert "2025-00 was not counted" in arrivals.failures[0]
    assert status_of(opened, plan.id).looks[:2] == before and all(
        run.plan == plan.id for run in list_runs(opened)
    )
