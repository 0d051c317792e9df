import pytest

from shiftwatch.core import InputError, open_results
from shiftwatch.core.cases.random_parts import random_parts
from shiftwatch.core.cases.views import View
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.history.pictures import pictures_of
from shiftwatch.core.history.search import is_outdated
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.set_revisions import change_reading
from shiftwatch.core.store.subsets import make_subset, split_at_random
from tests.builders import folder_of, pdf_text, shiftwatch
from tests.core.store.helpers import shift_run
from tests.core.surveillance.builders import month_of


def test_a_set_without_a_table_is_split_by_patient(opened, sets, tmp_path):
    (folder_of(tmp_path / "a", 20, each=3) / "table.csv").unlink()
    whole = add_path(opened, tmp_path / "a", Reading(patient_pattern="{patient}_*"))
    first, second = (set(sets.open(part).table.patient) for part in split_at_random(sets, whole, 0.3))
    assert (len(first), len(second), len(first | second)) == (6, 14, 20)
    assert [
        (each["name"], each["images"]) for each in shiftwatch("split", "a", "--seed=1", "--json")[-2:]
    ] == [
        ("a, random part A (2)", 30),
        ("a, random part B (2)", 30),
    ]
    assert "one part would be empty" in shiftwatch("split", "a", "--share=0.01", status=2).stderr


def test_a_patient_stays_in_their_part_as_the_set_grows_and_the_seed_matters():
    table = month_of(1, 600)
    early, grown = open_results(table[:300]), open_results(table[::-1])
    part, _ = random_parts(early, 0.5, seed=0)
    chosen = set(part.of(early).table.patient)
    assert chosen == set(part.of(grown).table.patient) & set(early.table.patient)
    assert 50 < len(chosen & set(random_parts(early, 0.5, seed=1)[0].of(early).table.patient)) < 100


@pytest.mark.parametrize("meaning", ["ignored", "label", "version"])
def test_a_run_opens_after_its_subsets_column_got_another_meaning(opened, sets, tmp_path, meaning):
    whole = add_path(opened, folder_of(tmp_path / "a", 12, **{"Site Name": ["N", "S"] * 6}), Reading())
    north, south = (make_subset(sets, whole, site, {"site": [site]}) for site in "NS")
    run, picture = shift_run(opened, north, south), sets.open(north).picture(0)
    assert not is_outdated(opened, run)
    change_reading(sets, whole, Reading(columns={"Site Name": meaning}))
    assert is_outdated(opened, run) and pictures_of(opened, run)(View(picture)).file.endswith(".png")
    assert ".png" in pdf_text(run_pdf(opened, run, with_images=True))
    sets.rename(sets.find(north.id), "Renamed")
    sets.delete(sets.find("Renamed"))
    assert [each.name for each in sets.all()] == ["a", "S"]


def test_two_columns_with_one_meaning_are_not_saved(opened, sets, tmp_path):
    whole = add_path(opened, folder_of(tmp_path / "a", 6, first="x", second="y"), Reading())
    with pytest.raises(InputError, match="first"):
        change_reading(sets, whole, Reading(columns={"first": "patient", "second": "patient"}))
    assert sets.find(whole.id) == whole


def test_a_stand_in_knows_that_its_labels_changed(opened, sets, models, tmp_path):
    whole = add_path(opened, folder_of(tmp_path / "a", 24, label=[0, 1] * 12, second=[1, 0] * 12), Reading())
    shiftwatch("stand-in", "a")
    assert not models.is_outdated(models.all()[0])
    change_reading(sets, whole, Reading(columns={"second": "label"}))
    assert models.is_outdated(models.all()[0])
