import pandas as pd

from shiftwatch.core import open_images
from tests.builders import dicom, noise
from tests.core.intake.builders import read


def test_dicom_headers_become_columns_and_the_id_a_pseudonym(tmp_path):
    tags = {
        "PatientID": "MRN-4711",
        "PatientName": "Lee^Ann",
        "PatientBirthDate": "19600615",
        "PatientSex": "F",
    }
    tags |= {
        "StudyDate": "20250614",
        "Manufacturer": "Acme",
        "ManufacturerModelName": "X1",
        "ViewPosition": "AP",
    }
    for number, name in enumerate("ab"):
        dicom(tmp_path / name / "IM0001", noise(number), "RGB", InstitutionName="North", **tags)
    first, second = (open_images(tmp_path / name) for name in "ab")
    row = first.table.iloc[0].to_dict()
    assert row.pop("patient") == second.table.patient[0] != "MRN-4711"
    assert row == {
        **{"file": "IM0001", "date": pd.Timestamp("2025-06-14"), "age": 64, "sex": "F"},
        **{"manufacturer": "Acme", "model": "X1", "institution": "North", "view": "AP"},
    }
    typed = read(tmp_path / "b", "file,patient\nIM0001,MRN-4711\n")
    assert typed.patient_keys()[0] == first.patient_keys()[0]
