import zipfile

import numpy as np
import pydicom
import pytest

from shiftwatch.core import InputError, open_images
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from tests.builders import dicom, everything_in, folder_of, noise, pdf_text, save
from tests.core.store.helpers import shift_run, upload


def test_a_stored_set_equals_the_folder_and_is_added_once(opened, sets, tmp_path):
    folder = folder_of(tmp_path / "a", 6, each=2, site="007", age=range(12), date="2025-01-31")
    stored = add_path(opened, folder, Reading())
    assert sets.open(stored).table.equals(open_images(folder).table)
    assert sets.open(upload(opened, folder)).table.equals(open_images(folder).table)
    assert add_path(opened, folder, Reading()).id == stored.id
    save(folder / "secret0x000_0.png", noise(99))
    assert add_path(opened, folder, Reading()).name == "a (2)"


def test_dicom_identifiers_never_reach_the_workspace(opened, sets, tmp_path, workspace, caplog):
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
        stored.append(add_path(opened, tmp_path / f"{side}.zip", Reading()))
    assert sets.open(stored[0]).table.equals(open_images(tmp_path / "0.zip").table)
    pdf = run_pdf(opened, shift_run(opened, *stored))
    kept = everything_in(workspace) + pdf_text(pdf).encode() + caplog.text.encode()
    for identifier in (b"Zebedee", b"MRN9", b"19431107", b"ACC5521"):
        assert identifier not in kept


def test_stripped_dicom_copies_show_the_same_pictures(opened, sets, data):
    original, copies = open_images(data / "dicom"), sets.open(upload(opened, data / "dicom"))
    assert copies.table.equals(original.table)
    for row, file in enumerate(copies.table.file):
        np.testing.assert_array_equal(copies.pixels(row), original.pixels(row))
        assert "PatientName" not in pydicom.dcmread(copies.folder / file)


def test_server_folders_stay_within_the_roots(opened, sets, tmp_path):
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
            add_path(opened, path, Reading(), tables=[table] if table else [], roots=roots)
    assert sets.open(add_path(opened, inside, Reading(), roots=roots)).skipped.file.tolist() == ["link.png"]
