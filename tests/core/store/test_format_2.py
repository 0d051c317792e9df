"""Workspaces that the release of format 2 wrote, with a model, messy labels and possessive headers."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pytest

from shiftwatch.core import open_images
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.history.kinds import document_of
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.backup import restore
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.store.runs import list_runs, load_run
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import list_findings
from shiftwatch.core.surveillance.inbox import monitor_folder
from shiftwatch.core.surveillance.periodic.issuing import issue_report, issued_reports
from shiftwatch.core.surveillance.plans import find_plan, list_plans
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.verdicts import Level
from tests.builders import pdf_text
from tests.fixtures import DICOM_FORMAT_2, PLAN_FORMAT_2, STAND_IN_FORMAT_2, WORKSPACE_FORMAT_2
from tests.fixtures.drawings import drawing
from tests.fixtures.freeze_dicom import write_scans
from tests.fixtures.freeze_plan import write_archive


def test_the_frozen_workspace_opens_whole_though_a_folder_is_gone(opened, sets, models):
    restore(opened, WORKSPACE_FORMAT_2)
    assert verify(opened).problems == []
    runs = [load_run(opened, run.id) for run in list_runs(opened)]
    assert {run.kind for run in runs} == {
        "shift",
        "subgroups",
        "attention",
        "triage",
        "robustness",
        "power",
        "look",
    }
    assert all(document_of(run).sections[0].blocks[0].level == run.level for run in runs)
    shift = next(run for run in runs if run.kind == "shift")
    assert document_of(shift).sections[0].blocks[0].headline == shift.headline == "Shift detected"
    records = verify(opened).records
    assert (
        "Shift detected" in pdf_text(run_pdf(opened, shift)) and verify(opened).records == records
    )  # The stored PDF, not a new one.
    assert [len(sets.open(stored)) for stored in sets.all()] == [40, 12, 20] and len(models.all()) == 1
    assert (
        list_findings(opened)[0].root_cause == "A brighter lamp"
        and status_of(opened, list_plans(opened)[0].id).looks[0][1].level is Level.ALARM
    )
    assert "A brighter lamp" in pdf_text(issued_pdf(opened, issued_reports(opened)[0].id))


def test_it_verifies_from_a_stated_day_and_returns_its_pdfs(opened, tmp_path, workspace):
    with zipfile.ZipFile(PLAN_FORMAT_2) as archive:
        before = {name: archive.read(name) for name in archive.namelist() if "/" in name}
        with duckdb.connect(archive.extract("history.duckdb", tmp_path)) as released:
            pdfs = dict(released.execute("SELECT id, pdf FROM reports ORDER BY created").fetchall())
    restore(opened, PLAN_FORMAT_2)
    found = verify(opened, "6bc2dc95019e66bba6b80367c23ca013cf2b7dd09069388ab39faaa039ceb069")
    assert found.problems == [] and "matches record 10" in found.matched
    assert verify(opened) == replace(found, matched="")
    assert "3 image sets and 1 model. They are covered from" in found.limits[0]
    assert len(pdfs) == 2 and {key: issued_pdf(opened, key) for key in pdfs} == pdfs
    assert run_pdf(opened, list_runs(opened)[0]) == next(iter(pdfs.values()))
    assert {name: (workspace / name).read_bytes() for name in before} == before


def test_its_plans_take_their_next_batch(opened, tmp_path):
    restore(opened, PLAN_FORMAT_2)
    batch = add_path(opened, Path(write_archive(str(tmp_path / "march"), 12, 2)), Reading())
    for name, number in (("Everyone", 2), ("Women only", 1)):
        plan = find_plan(opened, name)
        assert len(add_batches(opened, plan, batch).runs) == 1
        look = status_of(opened, plan.id).looks[-1][1]
        assert look.number == number and look.images.level is not Level.UNKNOWN
        assert "sensitivity" in {each.name for each in look.measures[number]}
    added = [entry.action for entry in opened.trail() if entry.kind == "monitors"]
    assert len(added) == 2 and "results, performance, volume and incidents" in added[0]
    report = pdf_text(issued_pdf(opened, issue_report(opened, find_plan(opened, "Everyone")).id))
    assert "could not be measured" not in report and "Sex" in report and "Invented" not in report
    assert verify(opened).problems == []


@pytest.mark.parametrize(
    "pattern", ["sets/f338fea0338/*.json", "sets/f338fea0338/cells.*", "models/*/weights/*"]
)
def test_what_was_damaged_before_seals_is_sealed_only_once_it_is_mended(opened, workspace, pattern):
    restore(opened, PLAN_FORMAT_2)
    [path] = workspace.glob(pattern)
    whole = path.read_bytes()
    path.write_bytes(whole[:50])
    assert len(verify(opened).problems) == 1
    path.write_bytes(whole)
    assert verify(opened).problems == []


@pytest.mark.parametrize(
    "backup", [PLAN_FORMAT_2, WORKSPACE_FORMAT_2, STAND_IN_FORMAT_2], ids=lambda path: path.stem
)
def test_every_run_shows_what_that_release_showed(opened, backup):
    restore(opened, backup)
    runs = [load_run(opened, run.id) for run in list_runs(opened)]
    released = json.loads(backup.with_suffix(".json").read_bytes())
    assert {run.id: drawing(run, document_of(run)) for run in runs} == released


def test_its_stand_in_still_scores_and_is_named_as_one(opened, sets, models):
    restore(opened, STAND_IN_FORMAT_2)
    plan = find_plan(opened, "With a stand-in")
    model = models.load(models.find(plan.terms.model))
    scored = model.score(sets.open(sets.find("field.zip")))
    assert scored.table["score_1"].between(0, 1).all() and len(scored) == 12
    assert [each.stand_in for each in status_of(opened, plan.id).looks[0][0].sets] == [True, True]


def test_its_dicom_sets_meet_those_that_are_read_today(opened, sets, tmp_path):
    restore(opened, DICOM_FORMAT_2)
    stored, again = sets.open(sets.find("Reference")), open_images(write_scans(tmp_path / "again", range(24)))
    assert stored.patient_keys().tolist() == again.patient_keys().tolist()
    np.testing.assert_array_equal(stored.pixels(0), again.pixels(0))
    assert stored.pixels(0).max() > 0.5

    plan, inbox = find_plan(opened, "Plan"), tmp_path / "inbox"
    write_scans(inbox / "march", range(24, 32))
    write_scans(inbox / "april", range(32, 60))
    monitor_folder(opened, plan, inbox, Reading())
    status = status_of(opened, plan.id)
    assert [each.counted for each in status.accounts] == [16, 56]
    # By study, every case would be flagged, against half of the reference's images.
    assert (
        not [each for each in status.signals if each.level.needs_a_person] and verify(opened).problems == []
    )
