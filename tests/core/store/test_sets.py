from datetime import datetime

import pandas as pd
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.cases.groups import subset_name
from shiftwatch.core.cases.label_additions import LabelAddition
from shiftwatch.core.files import now
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.history.kinds import document_of
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.job_notes import noted
from shiftwatch.core.store.run import SetSummary
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.store.set_revisions import add_labels, change_reading
from shiftwatch.core.store.subsets import make_subset
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.inbox import monitor_folder
from shiftwatch.core.surveillance.plan_sets import plan_inputs
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.terms import Device, Terms
from tests.builders import everything_in, folder_of, pdf_text, shiftwatch
from tests.core.store.helpers import each_damage, shift_run, upload


def test_a_question_waits_for_its_answer(opened, sets, tmp_path):
    stored = upload(opened, folder_of(tmp_path / "a", 3, date="01/02/2025"))
    assert "ambiguous dates" in stored.question
    change_reading(sets, stored, Reading(day_first=True))
    stored = sets.find(stored.id)
    assert not stored.question and sets.open(stored).table.date[0].month == 2


def test_a_subset_knows_its_own_losses(opened, sets, tmp_path):
    folder = folder_of(tmp_path / "a", 6, site=list("NNNSSS"), date=["2025-01-05", "2025-02-05"] * 3)
    (folder / "secret0x000_0.png").write_bytes(b"")
    whole = add_path(opened, folder, Reading())
    north, south = (make_subset(sets, whole, site, {"site": [site]}).accounting for site in "ns")
    assert (north.used, north.lost, south.used, south.lost) == (2, 1, 3, 0)
    assert make_subset(sets, whole, "x", {"site": ["S"], "month": ["2025-02"]}).accounting.used == 2
    with pytest.raises(InputError, match="No image has site 'West'. There are N and S"):
        make_subset(sets, whole, "x", {"site": ["West"]})


def test_deleting_removes_all_traces_but_not_the_folder_or_the_run(opened, sets, tmp_path, workspace):
    own = folder_of(tmp_path / "a", 6, site="North")
    reference, deployment = (
        add_path(opened, own, Reading()),
        upload(opened, folder_of(tmp_path / "b", 6, seed=1)),
    )
    make_subset(sets, reference, "part", {"site": ["North"]})
    digests = [digest for stored in (reference, deployment) for digest in sets.open(stored).records.digest]
    run = shift_run(opened, reference, deployment)
    document, pdf = document_of(run), run_pdf(opened, run)
    sets.rename(reference, "renamed")
    sets.delete(reference)
    assert [stored.id for stored in sets.all()] == [deployment.id]
    assert digests[-1].encode() in (workspace / "features.sqlite").read_bytes()
    sets.delete(deployment)
    left = everything_in(workspace)
    assert b"secret0x" not in left and b"secret1x" not in left and b"\x89PNG" not in left
    assert not any(digest.encode() in left for digest in digests)
    assert len(list(own.iterdir())) == 7
    assert (
        document_of(load_run(opened, run.id)) == document and run_pdf(opened, load_run(opened, run.id)) == pdf
    )
    assert "Shift test" in pdf_text(run_pdf(opened, run, with_images=True))


def test_a_set_is_not_deleted_under_a_job_that_reads_it(opened, sets, tmp_path):
    read, other = (
        upload(opened, folder_of(tmp_path / name, 6, seed=ord(name), site="N"), name) for name in "ab"
    )
    part = make_subset(sets, read, "part", {"site": ["N"]})
    with noted(opened.home, "Testing the part"):
        images = sets.open(part)
        assert "Testing the part" in shiftwatch("delete", "a", status=75).stderr
        sets.delete(other)
        assert images.pixels(0).any()
    sets.delete(read)
    assert sets.all() == []


def test_no_name_value_or_path_of_a_patient_enters_the_history(opened, sets, tmp_path, workspace):
    whole = add_path(opened, folder_of(tmp_path / "zebedee" / "all", 8, site="North"), Reading())
    change_reading(sets, whole, Reading(patient_pattern="secret0x{patient}_*"))
    change_reading(sets, whole, Reading())
    patients = [f"secret0x00{number}" for number in range(6)]
    one = make_subset(sets, whole, patients[0], {"patient": patients[:1]})
    sets.rename(one, "Zebedee")
    for where in ({"patient": patients}, {"file": [f"{each}_0.png" for each in patients], "site": ["North"]}):
        name = make_subset(sets, whole, subset_name(whole.name, sets.open(whole).table, where), where).name
    assert name == "all, selected by file and North"
    own = add_path(opened, folder_of(tmp_path / "Zebedee Quill", 1, each=3, seed=1), Reading())
    (folder_of(tmp_path / "Zebedee Q", 1, each=40, seed=2) / "table.csv").unlink()
    add_path(opened, tmp_path / "Zebedee Q", Reading())
    plan = save_plan(opened, "Plan", Terms(Device(*"abcde"), own.id))
    monitor_folder(opened, plan, folder_of(tmp_path / "inbox" / "Zebedee R", 1, seed=3).parent, Reading())
    assert SetSummary.of("reference", own.id, sets.open(own), stand_in=False).name == "A small set"
    for stored in sets.all()[::-1]:
        sets.delete(stored)
    left = (str(opened.trail()).encode() + everything_in(workspace)).lower()
    assert b"added the image set all" in left
    assert b"zebedee" not in left and b"secret" not in left


def labels_for(numbers, label, day, source="Biopsy register"):
    cases = [f"secret0x{number:03}_0.png" for number in numbers]
    return LabelAddition(source, day, pd.DataFrame({"case": cases, "label": label}))


def labels_of(sets, stored, as_of=None):
    return sets.open(sets.find(stored.id), as_of).table["label"].astype(object).fillna("").tolist()


@pytest.fixture
def partly_labelled(opened, tmp_path):
    folder = folder_of(tmp_path / "a", 6, label=["no", "no", "yes", "", "", ""], site=list("NSNSNS"))
    return add_path(opened, folder, Reading())


def test_added_labels_are_read_as_of_a_date_and_overwrite_nothing(sets, partly_labelled):
    north = make_subset(sets, partly_labelled, "North", {"site": ["N"]})
    positive = make_subset(sets, partly_labelled, "Positive", {"label": ["yes"]})
    # The later one is added first, and through a subset.
    add_labels(sets, north, labels_for([0, 4], ["no", "yes"], datetime(2025, 6, 1), "Second opinion"))
    add_labels(sets, partly_labelled, labels_for([0, 3], "yes", datetime(2025, 3, 1)))
    assert labels_of(sets, partly_labelled, datetime(2025, 2, 28)) == ["no", "no", "yes", "", "", ""]
    assert labels_of(sets, partly_labelled, datetime(2025, 3, 1)) == ["yes", "no", "yes", "yes", "", ""]
    assert labels_of(sets, partly_labelled) == ["no", "no", "yes", "yes", "yes", ""]
    assert labels_of(sets, north, datetime(2025, 3, 1)) == ["yes", "yes", ""]
    assert labels_of(sets, north) == ["no", "yes", "yes"]
    assert (positive.accounting.used, sets.find(positive.id).accounting.used) == (1, 3)
    records = sets.open(sets.find(partly_labelled.id)).records
    assert records["label_source"][[0, 3]].tolist() == ["Second opinion", "Biopsy register"]
    assert records["label_arrived"].isna().tolist() == [False, True, True, False, False, True]


def test_labels_for_an_unknown_case_are_refused_whole(opened, sets, partly_labelled):
    trail = opened.trail()
    with pytest.raises(InputError, match="'a' has no case secret0x077_0.png"):
        add_labels(sets, partly_labelled, labels_for([3, 77], "yes", datetime(2025, 3, 1)))
    assert opened.trail() == trail and not list(sets.folder(partly_labelled).glob("*.labels"))


def test_a_plans_reference_keeps_the_labels_that_it_had(opened, sets, partly_labelled):
    add_labels(sets, partly_labelled, labels_for([3], "yes", now()))
    plan = save_plan(opened, "Plan", Terms(Device(*"abcde"), partly_labelled.id))
    add_labels(sets, partly_labelled, labels_for([0], "yes", now()))
    add_labels(sets, partly_labelled, labels_for([1], "yes", datetime(2025, 3, 1)))  # Entered late.
    assert plan_inputs(opened, plan)[0].table["label"][:4].tolist() == ["no", "no", "yes", "yes"]
    second = save_plan(opened, "Plan", plan.terms, reason="New labels", after=plan)
    assert plan_inputs(opened, second)[0].table["label"][:4].tolist() == ["yes"] * 4


def test_an_edited_file_of_labels_fails_verify_and_is_not_read(opened, sets, partly_labelled):
    add_labels(sets, partly_labelled, labels_for([3], "yes", datetime(2025, 3, 1)))
    [path] = sets.folder(partly_labelled).glob("*.labels")
    for _ in each_damage(path):
        assert "added labels or table were changed" in verify(opened).problems[0]
    assert verify(opened).problems == []
    pd.read_parquet(path).assign(label="no").to_parquet(path)
    assert "added labels or table were changed" in verify(opened).problems[0]
    with pytest.raises(OSError, match="'a' .* is damaged"):
        labels_of(sets, partly_labelled)


def test_labels_stay_out_of_the_trail_and_go_with_their_set(opened, sets, partly_labelled, workspace):
    known = len(opened.trail())
    add_labels(sets, partly_labelled, labels_for([3], "melanoma", datetime(2025, 3, 1), "Dr Quill"))
    assert len(opened.trail()) == known + 1 and b"melanoma" in everything_in(workspace)
    sets.delete(partly_labelled)
    left = str(opened.trail()).encode() + everything_in(workspace)
    assert not any(words in left for words in (b"melanoma", b"Quill", b"secret0x"))
