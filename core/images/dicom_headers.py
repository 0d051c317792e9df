"""The few DICOM header fields that become columns, and copies that hold nothing else."""

import io
import re
from datetime import date

import pydicom
from pydicom.dataset import FileMetaDataset

from ..workspace import pseudonyms
from .dicom import damage_reported, read_dataset

_TEXT_COLUMNS = {
    "sex": "PatientSex",
    "manufacturer": "Manufacturer",
    "model": "ManufacturerModelName",
    "institution": "InstitutionName",
    "view": "ViewPosition",
}
_DATES = ("AcquisitionDate", "ContentDate", "SeriesDate", "StudyDate")
_IMAGE_GROUPS = (0x0028, 0x7FE0)
_KEPT = {
    *_TEXT_COLUMNS.values(),
    *("SpecificCharacterSet", "SOPClassUID", "Modality"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
}
_KEPT_IN_FUNCTIONAL_GROUPS = {"PixelValueTransformationSequence", "FrameVOILUTSequence"}


def header_columns(data: bytes) -> dict[str, str]:
    """Patient (as a pseudonym), date, sex, age, manufacturer, model, institution and view, where present."""
    with damage_reported():
        return _columns(read_dataset(data, stop_before_pixels=True))


def _columns(dataset: pydicom.Dataset) -> dict[str, str]:
    taken = next(filter(None, (_date(dataset, keyword) for keyword in reversed(_DATES))), None)
    patient = _text(dataset, "PatientID")
    columns = {
        "patient": patient and pseudonyms([patient])[0],
        "date": taken.isoformat() if taken else "",
        "age": _age(dataset, taken),
        **{column: _text(dataset, keyword) for column, keyword in _TEXT_COLUMNS.items()},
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


def without_identifiers(data: bytes) -> bytes:
    """The same picture and columns, with every other tag removed and the patient ID hashed."""
    with damage_reported():
        return _stripped(read_dataset(data))


def _stripped(dataset: pydicom.Dataset) -> bytes:
    columns = _columns(dataset)
    copy = pydicom.Dataset()
    for tag in list(dataset.keys()):
        if tag.group in _IMAGE_GROUPS or pydicom.datadict.keyword_for_tag(tag) in _KEPT:
            copy.add(dataset[tag])
    for keyword in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in copy.get(keyword, []):
            for element in list(group):
                if element.keyword not in _KEPT_IN_FUNCTIONAL_GROUPS:
                    del group[element.tag]
    copy.PatientID = columns.get("patient", "")
    copy.StudyDate = columns.get("date", "").replace("-", "")
    copy.PatientAge = f"{int(columns['age']):03}Y" if "age" in columns else ""
    copy.file_meta = FileMetaDataset()
    copy.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
    copy.preamble = bytes(128)
    written = io.BytesIO()
    pydicom.dcmwrite(written, copy)
    return written.getvalue()
