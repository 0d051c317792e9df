"""A workspace that the release of format 2 wrote, with a model, messy labels and possessive headers."""

import zipfile
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.intake.assembly import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.plans import find_plan, save_plan
from shiftwatch.core.surveillance.status import status_of
from tests.builders import pdf_text
from tests.fixtures.freeze_plan import write_archive

FROZEN = Path(__file__).parents[2] / "fixtures" / "plan-format-2.zip"


def test_it_verifies_from_a_stated_day_and_returns_its_pdfs(tmp_path, workspace):
    with zipfile.ZipFile(FROZEN) as archive:
        before = {name: archive.read(name) for name in archive.namelist() if "/" in name}
        with duckdb.connect(archive.extract("history.duckdb", tmp_path)) as released:
            pdfs = dict(released.execute("SELECT id, pdf FROM reports ORDER BY created").fetchall())
    restore(FROZEN)
    found = verify("6bc2dc95019e66bba6b80367c23ca013cf2b7dd09069388ab39faaa039ceb069")
    assert found.problems == [] and verify() == found
    assert "3 image sets and 1 model. They are covered from" in found.limits[0]
    assert len(pdfs) == 2 and {key: issued_pdf(key) for key in pdfs} == pdfs
    assert run_pdf(list_runs()[0]) == next(iter(pdfs.values()))
    assert {name: (workspace / name).read_bytes() for name in before} == before


def test_its_plans_take_their_next_batch(tmp_path):
    restore(FROZEN)
    batch = add_path(Path(write_archive(str(tmp_path / "march"), 12, 2)), Reading())
    for name, number in (("Everyone", 2), ("Women only", 1)):
        plan = find_plan(name)
        assert len(add_batches(plan, batch).runs) == 1
        look = status_of(plan.id).looks[-1][1]
        assert look.number == number and look.tested and look.performance
    report = pdf_text(issued_pdf(issue_report(find_plan("Everyone")).id))
    assert "could not be measured" not in report and "Sex" in report and "Invented" not in report
    assert verify().problems == []


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_plan_notices_only_a_change_that_matters(saved_again):
    restore(FROZEN)
    plan, reference, model = find_plan("Women only"), SETS.find("Reference"), MODELS.find("red")
    if saved_again:
        change_reading(reference, Reading(day_first=False))
        plan = save_plan(plan.name, plan.terms, reason="Again", after=plan)
    rename_set(reference, "Renamed")
    change_reading(reference, Reading(day_first=True))
    assert len(plan_reference(plan)[1]) == 21
    for change, changed, planned in (
        (lambda value: change_reading(reference, value), Reading({"label": "ignored"}), Reading()),
        (lambda value: change_settings(model, value), replace(model.settings, crop=True), model.settings),
    ):
        change(changed)
        with pytest.raises(InputError, match="has changed since the plan was saved"):
            plan_reference(plan)
        change(planned)
        assert len(plan_reference(plan)[1]) == 21


@pytest.mark.parametrize(
    "pattern", ["sets/f338fea0338/*.json", "sets/f338fea0338/cells.*", "models/*/weights/*"]
)
def test_what_was_damaged_before_seals_is_sealed_only_once_it_is_mended(workspace, pattern):
    restore(FROZEN)
    [path] = workspace.glob(pattern)
    whole = path.read_bytes()
    path.write_bytes(whole[:50])
    assert len(verify().problems) == 1
    path.write_bytes(whole)
    assert verify().problems == []
