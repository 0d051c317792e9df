"""The few DICOM header fields that become columns."""

import re
from datetime import date

import pydicom

from ..cases.pixels.dicom import damage_reported
from ..cases.pixels.dicom_parsing import read_dataset
from ..home import Home

TEXT_COLUMNS = {
    "sex": "PatientSex",
    "manufacturer": "Manufacturer",
    "model": "ManufacturerModelName",
    "institution": "InstitutionName",
    "view": "ViewPosition",
}
_DATES = ("AcquisitionDate", "ContentDate", "SeriesDate", "StudyDate")


def header_columns(data: bytes, home: Home) -> dict[str, str]:
    """Patient (as a pseudonym), date, sex, age, manufacturer, model, institution and view, where present."""
    with damage_reported():
        return columns_of(read_dataset(data, stop_before_pixels=True), home)


def columns_of(dataset: pydicom.Dataset, home: Home) -> dict[str, str]:
    taken = next(filter(None, (_date(dataset, keyword) for keyword in reversed(_DATES))), None)
    patient = _text(dataset, "PatientID")
    columns = {
        "patient": patient and home.pseudonyms([patient])[0],
        "date": taken.isoformat() if taken else "",
        "age": _age(dataset, taken),
        **{column: _text(dataset, keyword) for column, keyword in TEXT_COLUMNS.items()},
    }
    return {column: value for column, value in columns.items() if value}


def _text(dataset: pydicom.Dataset, keyword: str) -> str:
    return str(dataset.get(keyword) or "").strip()


def _date(dataset: pydicom.Dataset, keyword: str) -> date | None:
    try:
        return date.fromisoformat(_text(dataset, keyword).replace(".", ""))
    except ValueError:
        return None


def _age(dataset: pydicom.Dataset, taken: date | None) -> str:
    """Whole years, from the age string or else from the birth date."""
    if stated := re.fullmatch(r"(\d{1,3})([DWMY]?)", _text(dataset, "PatientAge")):
        return str(int(stated[1]) // {"D": 365, "W": 52, "M": 12}.get(stated[2], 1))
    born = _date(dataset, "PatientBirthDate")
    if born and taken and born <= taken:
        return str(taken.year - born.year - ((taken.month, taken.day) < (born.month, born.day)))
    return ""
