import errno
import io
import shutil
import zipfile
from contextlib import contextmanager

import numpy as np
import pydicom
import pytest

from shiftwatch.core import InputError, open_images
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.cli.common import stored_named
from shiftwatch.core.cli.sets import sets
from shiftwatch.core.example.study import load_example
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.history.kinds import document_of
from shiftwatch.core.intake.archives import Entry
from shiftwatch.core.intake.assembly import Reading
from shiftwatch.core.store import folders as shelf
from shiftwatch.core.store import jobs
from shiftwatch.core.store.adding import add_path, add_upload
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.surveillance.inbox import monitor_folder
from shiftwatch.core.surveillance.plan import Device, Terms
from shiftwatch.core.surveillance.plans import save_plan
from tests.builders import dicom, everything_in, folder_of, noise, pdf_text, save, shiftwatch


def upload(folder, name="Upload"):
    files = [Entry(f"top/{path.name}", io.BytesIO(path.read_bytes())) for path in sorted(folder.iterdir())]
    return add_upload(files, None, name=name)


def test_a_stored_set_equals_the_folder_and_is_added_once(tmp_path):
    folder = folder_of(tmp_path / "a", 6, each=2, site="007", age=range(12), date="2025-01-31")
    stored = add_path(folder, Reading())
    assert sets.open_set(stored).table.equals(open_images(folder).table)
    assert sets.open_set(upload(folder)).table.equals(open_images(folder).table)
    assert add_path(folder, Reading()).id == stored.id
    save(folder / "secret0x000_0.png", noise(99))
    assert add_path(folder, Reading()).name == "a (2)"


def test_a_question_waits_for_its_answer(tmp_path):
    stored = upload(folder_of(tmp_path / "a", 3, date="01/02/2025"))
    assert "ambiguous dates" in stored.question
    sets.change_reading(stored, Reading(day_first=True))
    stored = sets.SETS.find(stored.id)
    assert not stored.question and sets.open_set(stored).table.date[0].month == 2


def test_a_subset_knows_its_own_losses(tmp_path):
    folder = folder_of(tmp_path / "a", 6, site=list("NNNSSS"), date=["2025-01-05", "2025-02-05"] * 3)
    (folder / "secret0x000_0.png").write_bytes(b"")
    whole = add_path(folder, Reading())
    north, south = (sets.make_subset(whole, site, {"site": [site]}).accounting for site in "ns")
    assert (north.used, north.lost, south.used, south.lost) == (2, 1, 3, 0)
    assert sets.make_subset(whole, "x", {"site": ["S"], "month": ["2025-02"]}).accounting.used == 2
    with pytest.raises(InputError, match="No image has site 'West'. There are N and S"):
        sets.make_subset(whole, "x", {"site": ["West"]})


def test_deleting_removes_all_traces_but_not_the_folder_or_the_run(tmp_path, workspace):
    own = folder_of(tmp_path / "a", 6, site="North")
    reference, deployment = add_path(own, Reading()), upload(folder_of(tmp_path / "b", 6, seed=1))
    sets.make_subset(reference, "part", {"site": ["North"]})
    digests = [
        digest for stored in (reference, deployment) for digest in sets.open_set(stored).records.digest
    ]
    run = run_shift_test(reference, deployment, Settings())
    document, pdf = document_of(run), run_pdf(run)
    sets.rename_set(reference, "renamed")
    sets.delete_set(reference)
    assert [stored.id for stored in sets.SETS.all()] == [deployment.id]
    assert digests[-1].encode() in (workspace / "features.sqlite").read_bytes()
    sets.delete_set(deployment)
    left = everything_in(workspace)
    assert b"secret0x" not in left and b"secret1x" not in left and b"\x89PNG" not in left
    assert not any(digest.encode() in left for digest in digests)
    assert len(list(own.iterdir())) == 7
    assert document_of(load_run(run.id)) == document and run_pdf(load_run(run.id)) == pdf
    assert "Shift test" in pdf_text(run_pdf(run, with_images=True))


def test_a_set_is_not_deleted_under_a_job_that_reads_it(tmp_path):
    read, other = (upload(folder_of(tmp_path / name, 6, seed=ord(name), site="N"), name) for name in "ab")
    part = sets.make_subset(read, "part", {"site": ["N"]})
    with jobs.noted("Testing the part"):
        images = sets.open_set(part)
        assert "Testing the part" in shiftwatch("delete", "a", status=2).stderr
        sets.delete_set(other)
        assert images.pixels(0).any()
    sets.delete_set(read)
    assert sets.SETS.all() == []


def test_a_change_that_the_trail_cannot_record_is_undone(tmp_path, monkeypatch):
    stored = add_path(folder_of(tmp_path / "a", 6), Reading())
    trail = read_trail()

    @contextmanager
    def on_a_full_disk():
        with changing() as connection:
            yield connection
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shelf, "changing", on_a_full_disk)
    for change in (
        lambda: sets.rename_set(stored, "renamed"),
        lambda: sets.delete_set(stored),
        lambda: add_path(folder_of(tmp_path / "b", 6, seed=1), Reading()),
    ):
        with pytest.raises(OSError, match="No space"):
            change()
        assert sets.SETS.all() == [stored] and read_trail() == trail


def test_dicom_identifiers_never_reach_the_workspace(tmp_path, workspace, caplog):
    stored = []
    for side in range(2):
        with zipfile.ZipFile(tmp_path / f"{side}.zip", "w") as archive:
            for number in range(6):
                tags = {
                    "PatientName": "Zebedee^Quill",
                    "PatientID": f"MRN9{side}{number}7",
                    "PatientBirthDate": "19431107",
                }
                dicom(
                    tmp_path / "one",
                    noise([side, number]),
                    "RGB",
                    StudyDate="20250101",
                    AccessionNumber="ACC5521",
                    **tags,
                )
                archive.write(tmp_path / "one", f"IM{number}")
            archive.writestr("cut", (tmp_path / "one").read_bytes()[:900])
            archive.writestr("DICOMDIR", "Zebedee")
        stored.append(add_path(tmp_path / f"{side}.zip", Reading()))
    assert sets.open_set(stored[0]).table.equals(open_images(tmp_path / "0.zip").table)
    pdf = run_pdf(run_shift_test(*stored, Settings()))
    kept = everything_in(workspace) + pdf_text(pdf).encode() + caplog.text.encode()
    for identifier in (b"Zebedee", b"MRN9", b"19431107", b"ACC5521"):
        assert identifier not in kept


def test_stripped_dicom_copies_show_the_same_pictures(data):
    original, copies = open_images(data / "dicom"), sets.open_set(upload(data / "dicom"))
    assert copies.table.equals(original.table)
    for row, file in enumerate(copies.table.file):
        np.testing.assert_array_equal(copies.pixels(row), original.pixels(row))
        assert "PatientName" not in pydicom.dcmread(copies.folder / file)


def test_server_folders_stay_within_the_roots(tmp_path):
    inside, outside = folder_of(tmp_path / "root" / "a", 2), folder_of(tmp_path / "other", 2, seed=1)
    (inside / "link.png").symlink_to(outside / "secret1x000_0.png")
    (tmp_path / "root" / "door").symlink_to(outside)
    roots = [tmp_path / "root"]
    for path, table in (
        (outside, None),
        (roots[0] / "door", None),
        (inside / "../../other", None),
        (inside, outside / "table.csv"),
    ):
        with pytest.raises(InputError, match="outside the folders"):
            add_path(path, Reading(), table=table, roots=roots)
    assert sets.open_set(add_path(inside, Reading(), roots=roots)).skipped.file.tolist() == ["link.png"]


def test_a_removed_folder_gives_a_clear_message(tmp_path):
    stored = [add_path(folder_of(tmp_path / str(seed), 6, seed=seed), Reading()) for seed in (0, 1)]
    shutil.rmtree(tmp_path / "1")
    with pytest.raises(InputError, match="no longer in .*Put the folder back"):
        run_shift_test(*stored, Settings())


def test_the_example_shifts_only_after_the_camera_changes(example):
    assert load_example() == example
    year = sets.open_set(example.field_year)
    assert year.synthetic and year.table.date.dt.month.nunique() == 12
    assert {"label", "sex", "age", "site", "quality", "score_0"} <= set(year.table)
    assert (
        run_shift_test(example.reference, example.before_change, Settings()).headline == "No shift detected"
    )
    run = run_shift_test(example.reference, example.after_change, Settings())
    assert run.headline == "Shift detected" and "synthetic data" in pdf_text(run_pdf(run))


def relabel(table):
    table.write_text(table.read_text().replace("North", "South"))


def swap_folder(folder):
    other = folder_of(folder.with_name("other"), 6, level=60, site="North")
    shutil.rmtree(folder)
    other.rename(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: save(folder / "secret0x001_0.png", noise(99)), "secret0x001_0.png was changed"),
        (lambda folder: (folder / "secret0x001_0.png").unlink(), "secret0x001_0.png is missing"),
        (lambda folder: save(folder / "more" / "new.png", noise(99)), "more/new.png is new"),
        (lambda folder: save(folder / "cut.png", noise(99)), "cut.png was changed"),
        (lambda folder: relabel(folder / "table.csv"), "its table table.csv was changed"),
        (lambda folder: (folder / "table.csv").rename(folder / "v2.csv"), "v2.csv is new"),
        (swap_folder, "was changed"),
    ],
)
@pytest.mark.parametrize("has_stamps", [True, False])
def test_a_set_whose_files_changed_is_refused_by_name(tmp_path, change, message, has_stamps):
    folder = folder_of(tmp_path / "a", 6, site="North")
    (folder / "cut.png").write_bytes(b"")
    whole = add_path(folder, Reading())
    sets.make_subset(whole, "part", {"site": ["North"]})
    if not has_stamps:  # As in format 2.
        next(sets.SETS.folder(whole).glob("stamps.*")).unlink()
    change(folder)
    for name in ("a", "part"):
        with pytest.raises(InputError, match=f"files of 'a' have changed.*{message}"):
            stored_named(name)
    assert stored_named(add_path(folder, Reading()).name).name == "a (2)"


def test_commands_refuse_a_set_whose_separate_table_changed(tmp_path):
    table = (folder_of(tmp_path / "a", 6, site="North") / "table.csv").rename(tmp_path / "table.csv")
    add_path(tmp_path / "a", Reading(), table=table)
    relabel(table)
    for command in (["test", "a", "a"], ["inspect", "a"], ["subset", "a", "b", "--where", "site=North"]):
        assert "its table table.csv was changed" in shiftwatch(*command, status=2).stderr


def test_the_same_files_with_new_dates_or_a_note_beside_them_are_no_change(tmp_path):
    folder = folder_of(tmp_path / "a", 6)
    (folder / "cut.png").write_bytes(b"")
    stored = add_path(folder, Reading())
    shutil.copytree(folder.rename(tmp_path / "moved"), folder, copy_function=shutil.copyfile)
    for name in ("report.pdf", "routes.csv"):
        (folder / name).write_text("Written by a person")
    assert stored_named("a") == stored
    shutil.rmtree(folder)
    assert stored_named("a") == stored


def test_no_name_value_or_path_of_a_patient_enters_the_history(tmp_path, workspace):
    whole = add_path(folder_of(tmp_path / "zebedee" / "all", 8, site="North"), Reading())
    sets.change_reading(whole, Reading(patient_pattern="secret0x{patient}_*"))
    sets.change_reading(whole, Reading())
    patients = [f"secret0x00{number}" for number in range(6)]
    one = sets.make_subset(whole, patients[0], {"patient": patients[:1]})
    sets.rename_set(one, "Zebedee")
    for where in ({"patient": patients}, {"file": [f"{each}_0.png" for each in patients], "site": ["North"]}):
        name = sets.make_subset(whole, sets.subset_name(whole, where), where).name
    assert name == "all, selected by file and North"
    own = add_path(folder_of(tmp_path / "Zebedee Quill", 1, each=3, seed=1), Reading())
    (folder_of(tmp_path / "Zebedee Q", 1, each=40, seed=2) / "table.csv").unlink()
    add_path(tmp_path / "Zebedee Q", Reading())
    plan = save_plan("Plan", Terms(Device(*"abcde"), own.id))
    monitor_folder(plan, folder_of(tmp_path / "inbox" / "Zebedee R", 1, seed=3).parent, Reading())
    assert sets.summarise("reference", own, sets.open_set(own)).name == "A small set"
    for stored in sets.SETS.all()[::-1]:
        sets.delete_set(stored)
    left = (str(read_trail()).encode() + everything_in(workspace)).lower()
    assert b"added the image set all" in left
    assert b"zebedee" not in left and b"secret" not in left
