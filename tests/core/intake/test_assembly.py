import pytest

from shiftwatch.core import InputError, open_images
from tests.builders import folder_of
from tests.core.intake.builders import NAMES, read


def test_columns_can_be_mapped_and_names_are_left_out(folder):
    text = "Bild,Who,Stage,Patient Name,DOB\n" + "".join(f"{n},p{n},2,Ann Lee,1950-01-01\n" for n in NAMES)
    images = read(folder, text, patient="who", columns={"Stage": "label"})
    assert list(images.table.columns) == ["file", "patient", "label"]
    with pytest.raises(InputError, match="no column 'mrn'.*Bild, Who"):
        open_images(folder, patient="mrn")


def test_the_users_word_does_not_overrule_a_patient_column(folder):
    images = read(folder, "file,patient\nim0,a\nim1,a\nim2,b\nim3,\n", one_per_patient=True)
    assert images.accounting().patients == 3


def test_possessive_headers_are_recognised_or_dropped(tmp_path):
    headers = {
        "Patient's Name": "A^B",
        "Patient\u2019s Birth Date": 19000101,
        "Referring Physician's Name": "C",
    }
    folder = folder_of(tmp_path / "a", 4, **headers, **{"Patient's Sex": "female", "Patient's Age": "040Y"})
    assert open_images(folder).table.iloc[0, 2:].to_dict() == {"sex": "F", "age": 40}
