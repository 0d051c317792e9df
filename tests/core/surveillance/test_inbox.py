import shutil

import pandas as pd

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.surveillance.inbox import monitor_folder
from shiftwatch.core.surveillance.ledger import totals_of
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.surveillance.terms import Terms
from tests import forked
from tests.builders import folder_of, noise, save, shiftwatch
from tests.core.surveillance.builders import DEVICE, month_of, plan_on_results


def test_monitoring_twice_and_at_once_counts_each_batch_once(opened, plan, tmp_path):
    inbox = tmp_path / "inbox"
    for month in (1, 2):
        folder_of(inbox / f"2025-0{month}", 8, seed=month)
    log = tmp_path / "rivals.log"
    rivals = [forked.Command(["monitor", "Plan", str(inbox)], stdout=log, stderr=log) for _ in range(2)]
    assert [rival.wait() for rival in rivals] == [0, 0]
    before = status_of(opened, plan.id).looks
    assert [look.batch for _, look in before] == ["2025-01", "2025-02"]
    (inbox / "2025-01").rename(inbox / "renamed")
    folder_of(inbox / "2025-02", 14, seed=2)
    (inbox / "2025-00").mkdir()
    arrivals = monitor_folder(opened, plan, inbox, Reading())
    assert [run.sets[1].accounting.used for run in arrivals.runs] == [6]
    assert "2025-00 is empty" in arrivals.messages[0] and not arrivals.failures
    assert status_of(opened, plan.id).looks[:2] == before and all(
        run.plan == plan.id for run in list_runs(opened)
    )


def test_an_untidy_inbox_keeps_its_batches_apart_and_in_order(opened, sets, tmp_path):
    plan, inbox = plan_on_results(opened, tmp_path), tmp_path / "inbox"
    for number in (10, 2, 1):
        (inbox / f"batch{number}").mkdir(parents=True)
        month_of(number).drop(columns="date").to_csv(inbox / f"batch{number}" / "results.csv", index=False)
    (inbox / "x.zip.part").write_text("half")
    shutil.copytree(inbox / "batch2", inbox / "copy of batch2")
    arrivals = monitor_folder(opened, plan, inbox, Reading())
    assert [look.batch for _, look in status_of(opened, plan.id).looks] == ["batch1", "batch2", "batch10"]
    assert len(sets.all()) == 4 and not arrivals.failures


def test_a_bad_batch_never_hides_an_alarm_from_cron(opened, tmp_path):
    plan_on_results(opened, tmp_path)
    (inbox := tmp_path / "inbox").mkdir()
    month_of(1, flagged=0.6).to_csv(inbox / "2025-01.csv", index=False)
    (inbox / "2025-02.csv").write_text("")
    done = shiftwatch("monitor", "Plan", inbox, "--fail-on-shift", status=3)
    assert "flags more cases" in done.stdout and "2025-02.csv was not counted" in done.stderr


def test_a_growing_export_counts_its_waiting_cases_once_and_brings_late_labels(opened, tmp_path):
    plan, export = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.8}), tmp_path / "export.csv"
    january, february = month_of(1, sensitivity=0.4), month_of(2)
    pd.concat([january, february[:3]]).drop(columns="label").to_csv(export, index=False)
    assert len(monitor_folder(opened, plan, export, Reading(), by_month=True).runs) == 1
    assert totals_of(status_of(opened, plan.id).accounts)["waiting"] == 3
    pd.concat([january, february.assign(label="")]).to_csv(export, index=False)
    monitor_folder(opened, plan, export, Reading(), by_month=True)
    status = status_of(opened, plan.id)
    assert +totals_of(status.accounts) == {"received": 600, "counted": 600}
    assert "Sensitivity misses its claim" in [each.title.split(",")[0] for each in status.open_findings]


def test_a_jpeg_batch_that_was_moved_away_does_not_block_a_png_one(opened, tmp_path):
    def images(name, seed, suffix):
        for number in range(10):
            save(tmp_path / name / f"{number}.{suffix}", noise([seed, number], size=600))
        return tmp_path / name

    each = Reading(one_per_patient=True)
    plan = save_plan(opened, "Plan", Terms(DEVICE, add_path(opened, images("reference", 0, "jpg"), each).id))
    monitor_folder(opened, plan, images("first", 1, "jpg"), each)
    shutil.rmtree(tmp_path / "first")
    assert not monitor_folder(opened, plan, images("second", 2, "png"), each).failures
    look = status_of(opened, plan.id).looks[-1][1]
    assert look.images.pvalue < 1 and "'first' could no longer be read" in " ".join(look.notes)
