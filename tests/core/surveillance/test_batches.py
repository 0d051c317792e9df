import shutil
from datetime import date

import pandas as pd
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.intake.opening import source_of_tables
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.labels import import_labels, preview_labels
from shiftwatch.core.store.set_revisions import withdraw_labels
from shiftwatch.core.surveillance.batches import add_batches, log_incident, look_again, preview, withdraw
from shiftwatch.core.surveillance.charts import grid
from shiftwatch.core.surveillance.findings import accept_change, edit_finding, list_findings
from shiftwatch.core.surveillance.ledger import totals_of
from shiftwatch.core.surveillance.plan_sets import sets_of_plan
from shiftwatch.core.surveillance.plans import retire_plan, save_plan
from shiftwatch.core.surveillance.receiving import Offer
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.surveillance.terms import Terms
from shiftwatch.core.verdicts import Level
from tests.builders import folder_of
from tests.core.surveillance.builders import DEVICE, month_of, plan_on_results, stored
from tests.core.surveillance.conftest import CONCLUSIONS


@pytest.fixture
def add(opened, tmp_path):
    return lambda plan, table, **offer: add_batches(
        opened, plan, stored(opened, tmp_path, table), **{"by_month": True} | offer
    )


def test_new_images_open_one_empty_finding_and_closing_starts_afresh(opened, plan, finding, tmp_path):
    def look_at(name, **options):
        add_batches(opened, plan, add_path(opened, folder_of(tmp_path / name, 10, **options), Reading()))
        return status_of(opened, plan.id).looks[-1][1].images

    assert finding.level is Level.CHANGE
    assert not any((finding.owner, finding.root_cause, finding.benefit_risk, finding.action))
    first = status_of(opened, plan.id).looks[0][1].images
    assert look_at("still", level=220, seed=10).level is Level.CHANGE
    assert list_findings(opened) == [finding] and "brighter" in str(first.shift.explanation.causes)
    with pytest.raises(InputError, match="fill in: owner; root cause"):
        edit_finding(opened, finding, {}, close=True)
    edit_finding(opened, finding, CONCLUSIONS, close=True)
    assert look_at("mended", seed=11).level is Level.NONE


def test_after_an_accepted_change_of_images_the_next_one_is_found(opened, plan, finding, tmp_path):
    accept_change(opened, finding, "A brighter lamp")
    for seed, level, expected in ((10, 220, Level.NONE), (11, 128, Level.CHANGE)):
        add_batches(
            opened,
            plan,
            add_path(opened, folder_of(tmp_path / f"s{seed}", 12, level=level, seed=seed), Reading()),
        )
        assert status_of(opened, plan.id).looks[-1][1].images.level is expected


def test_a_change_is_kept_when_the_reference_has_moved_and_a_deleted_one_is_not_green(
    opened, sets, plan, tmp_path
):
    add_batches(opened, plan, add_path(opened, folder_of(tmp_path / "a", 10, seed=3), Reading()))
    shutil.rmtree(tmp_path / "reference")
    [run] = add_batches(
        opened, plan, add_path(opened, folder_of(tmp_path / "b", 12, level=220, seed=4), Reading())
    ).runs
    assert run.level is Level.CHANGE
    edit_finding(opened, list_findings(opened)[0], CONCLUSIONS, close=True)
    sets.delete(sets.find(plan.terms.reference))
    assert status_of(opened, plan.id).state == (Level.UNKNOWN, "Its reference was deleted")


def test_green_takes_every_monitor(opened, tmp_path, add):
    plan = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.7})
    assert add(plan, month_of(1).drop(columns="label")).runs[0].level is Level.UNKNOWN
    assert add(plan, month_of(2)).runs[0].level is status_of(opened, plan.id).state[0] is Level.NONE


def test_each_signal_gets_one_finding_however_long_it_lasts(opened, tmp_path, add):
    plan = plan_on_results(opened, tmp_path)
    add(plan, month_of(1).drop(columns="label"))
    for month in (2, 3, 4, 5):
        sites = ["North"] if month > 3 else ["North", "South"]
        add(
            plan,
            month_of(month, flagged=0.6, sites=sites, version="2" if month > 2 else "1").drop(
                columns="label"
            ),
        )
    assert [each.title for each in list_findings(opened) if each.level is Level.ALARM][::-1] == [
        "The device flags more cases, from 2025-02",
        "A version that the plan does not name, from 2025-03",
        "No cases arrive at South, from 2025-04",
    ]


def test_an_accepted_change_of_results_becomes_the_baseline(opened, tmp_path, add):
    plan, unlabelled = plan_on_results(opened, tmp_path), {"label": ""}
    add(plan, month_of(1, flagged=0.5, **unlabelled))
    accept_change(opened, list_findings(opened)[0], "A new operating point")
    assert status_of(opened, plan.id).state[0] is Level.UNKNOWN
    assert add(plan, month_of(2, flagged=0.5, **unlabelled)).runs[0].level is Level.UNKNOWN
    assert add(plan, month_of(3, **unlabelled)).runs[0].headline == "The device flags fewer cases"


def test_a_plan_without_a_reference_learns_its_baseline(opened, add):
    plan = save_plan(opened, "Plan", Terms(DEVICE, "", baseline_batches=2))
    months = [
        month_of(month, flagged=0.1 if month < 4 else 0.5).drop(columns="label") for month in (1, 2, 3, 4)
    ]
    add(plan, pd.concat(months))
    said = [look.signals[0].headline for _, look in status_of(opened, plan.id).looks]
    assert said == [*["Building the baseline"] * 2, "Results as before", "The device flags more cases"]


def test_late_labels_cause_a_new_look_and_rewrite_none(opened, sets, tmp_path, add):
    plan, month = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.8}), month_of(1)
    add(plan, month.drop(columns="label"))
    before = status_of(opened, plan.id)
    labels = source_of_tables(
        opened.home, [month[["case"]].assign(label=month.label.sample(frac=1, random_state=0).to_numpy())]
    )
    added = import_labels(sets, preview_labels(sets, sets_of_plan(before), labels, {}))
    assert status_of(opened, plan.id).state == (Level.UNKNOWN, "A new look is due")
    [run] = look_again(opened).runs
    assert (
        run.headline == "Sensitivity misses its claim"
        and status_of(opened, plan.id).looks[0] == before.looks[0]
    )
    assert not look_again(opened).runs
    withdraw_labels(sets, added, "Of another month")
    assert look_again(opened).runs[0].level is Level.UNKNOWN


def test_a_withdrawn_batch_leaves_the_evidence_and_comes_back_only_when_asked(opened, tmp_path, add):
    plan = plan_on_results(opened, tmp_path)
    wrong = stored(opened, tmp_path, month_of(1, flagged=0.9), "wrong")
    [proposed], _ = preview(opened, plan, wrong, Offer())
    assert proposed.describe() == "300 cases of 300 patients" and not status_of(opened, plan.id).accounts
    [run] = add_batches(opened, plan, wrong).runs
    with pytest.raises(InputError, match="needs a reason"):
        withdraw(opened, run.id, " ")
    withdraw(opened, run.id, "Another device's")
    assert not add(plan, month_of(2)).runs[0].level.needs_a_person
    assert not add_batches(opened, plan, wrong).runs
    assert +totals_of(status_of(opened, plan.id).accounts) == {
        "received": 600,
        "counted": 300,
        "withdrawn": 300,
    }
    assert add_batches(opened, plan, wrong, again=True).runs[0].level is Level.ALARM


def test_a_late_month_is_judged_at_its_place(opened, tmp_path, add):
    plan = plan_on_results(opened, tmp_path)
    add(plan, month_of(1))
    assert add(plan, month_of(5)).runs[0].headline == "3 months are missing"
    add(plan, month_of(2, flagged=0.6))
    status = status_of(opened, plan.id)
    assert [look.batch for _, look in status.batches] == ["2025-01", "2025-02", "2025-05"]
    assert {each.likely_start for each in status.looks[-1][1].signals if each.level is Level.ALARM} == {
        "2025-02"
    }


def test_small_batches_and_undated_cases_wait_and_then_count(opened, tmp_path, add):
    plan = plan_on_results(opened, tmp_path)
    assert not add(plan, month_of(1, 3)).runs
    assert add(plan, month_of(2, 3)).runs[0].title.endswith("2025-01 to 2025-02")
    partly = stored(opened, tmp_path, month_of(3, 30, date=lambda table: table.date.mask(table.index < 10)))
    assert "10 cases without a date wait" in add_batches(opened, plan, partly, by_month=True).messages[0]
    assert totals_of(status_of(opened, plan.id).accounts)["waiting"] == 10
    add_batches(opened, plan, partly, by_month=True, period=date(2025, 4, 1))
    status = status_of(opened, plan.id)
    assert (
        +totals_of(status.accounts) == {"received": 36, "counted": 36}
        and status.batches[-1][1].batch == "2025-04"
    )


def test_too_many_incidents_are_an_alarm(opened, tmp_path, add):
    plan = plan_on_results(opened, tmp_path, incident_rate=1)
    add(plan, month_of(1))
    log_incident(opened, plan, date(2025, 1, 9), "complaint", "A slow answer")
    assert look_again(opened).runs[0].level is Level.NONE
    for _ in range(7):
        log_incident(opened, plan, date(2025, 1, 20), "missed case", "Found at the next visit", "north")
    assert look_again(opened).runs[0].headline == "More incidents than expected"


def test_a_retired_plan_takes_no_batch_until_its_next_version(opened, tmp_path, add):
    retire_plan(opened, plan := plan_on_results(opened, tmp_path), "The device was removed")
    with pytest.raises(InputError, match="is retired"):
        add(plan, month_of(1))
    assert add(save_plan(opened, plan.name, plan.terms, reason="It is back", after=plan), month_of(1)).runs


def test_a_new_version_does_not_learn_a_fault_as_normal(opened, add):
    plan = save_plan(opened, "Plan", Terms(DEVICE, "", baseline_batches=1))
    add(plan, month_of(1, label=""))
    plan = save_plan(opened, "Plan", plan.terms, reason="A slip in its name", after=plan)
    assert add(plan, month_of(2, flagged=0.6, label="")).runs[0].headline == "The device flags more cases"


def test_a_correction_is_never_counted_beside_what_it_corrects(opened, tmp_path, add):
    plan, month = plan_on_results(opened, tmp_path), month_of(1)
    [run] = add(plan, month).runs
    corrected = month.assign(score=month.score.mask(month.site == "North", 0.123))
    for table in (corrected, month.assign(version="2"), month.drop(columns="date")):
        with pytest.raises(InputError, match="withdraw that batch first"):
            add(plan, table, by_month=False)
    with pytest.raises(InputError, match="lies in the future"):
        add(plan, month_of(1200), by_month=False)
    withdraw(opened, run.id, "Wrong scores")
    with pytest.raises(InputError, match="a part of a batch that was withdrawn"):
        add(plan, corrected)
    assert add(plan, corrected, again=True).runs[0].sets[-1].accounting.used == 300


def test_the_grid_shows_no_site_as_fine_that_was_not_tested_or_failed_with_the_rest(opened, tmp_path, add):
    plan, sites = plan_on_results(opened, tmp_path), ["North"] * 19 + ["South"]
    add(plan, month_of(1).drop(columns="score"))
    add(plan, month_of(2, flagged=0.5, sites=sites))
    status = status_of(opened, plan.id)
    assert Level.NONE not in {level for row in grid(status, status.batches).levels for level in row}
