import pytest

from shiftwatch.core import open_images
from tests.builders import noise, save


@pytest.mark.parametrize(
    ("pattern", "patients"),
    [
        ("{patient}_*", ["01", "02"]),
        ("{patient}/*", ["v1", "v2"]),
        ("{patient}/**", ["x", "x"]),
        ("*_{patient}", ["l", "r"]),
    ],
)
def test_patient_patterns(tmp_path, pattern, patients):
    save(tmp_path / "s" / "x" / "v1" / "01_l.png", noise(0))
    save(tmp_path / "s" / "x" / "v2" / "02_r.png", noise(1))
    table = open_images(tmp_path / "s", patient_pattern=pattern).table
    assert table.patient.tolist() == patients
    assert "label" not in table  # A folder for each patient is no class.


def test_a_folder_for_each_person_is_no_class(tmp_path):
    for number in range(8):
        save(tmp_path / "s" / f"Name {number}" / "a.png", noise(number))
    assert "label" not in open_images(tmp_path / "s", one_per_patient=True).table
