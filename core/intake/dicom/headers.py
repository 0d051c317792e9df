"""The few DICOM header fields that become columns, and those that tie an object to its study."""

import re
from datetime import date

import msgspec
import pydicom

from ...cases.accounting import Fate
from ...cases.pixels.dicom import damage_reported
from ...cases.pixels.dicom_parsing import read_dataset
from ...home import Home
from .header import Header, Links, case_keys
from .kinds import kind_and_rank, sop_class, text

TEXT_COLUMNS = {
    "sex": ("PatientSex",),
    "manufacturer": ("Manufacturer",),
    "model": ("ManufacturerModelName",),
    "institution": ("InstitutionName",),
    "view": ("ViewPosition",),
    "station": ("StationName",),
    "software_version": ("SoftwareVersions",),
    "laterality": ("ImageLaterality", "Laterality"),
    "body_part": ("BodyPartExamined",),
    "image_type": ("ImageType",),
}
_DATES = ("StudyDate", "SeriesDate", "ContentDate", "AcquisitionDate")
_ORIGIN = ("Manufacturer", "ManufacturerModelName", "Modality", "SeriesDescription")
KEYWORDS = (
    *(keyword for keywords in TEXT_COLUMNS.values() for keyword in keywords),
    *_DATES,
    *_ORIGIN,
    *(
        "PatientID",
        "IssuerOfPatientID",
        "IssuerOfPatientIDQualifiersSequence",
        "PatientAge",
        "PatientBirthDate",
    ),
    *("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "AccessionNumber", "SourceImageSequence"),
    *("Rows", "PresentationIntentType"),
)
"""All that `header_of` reads of an object that is no report."""
_LINKS_GROUP, _LINKS_CREATOR = 0x0009, "Shiftwatch links"


def read_header(data: bytes, home: Home) -> Header:
    with damage_reported():
        return header_of(read_dataset(data, stop_before_pixels=True), home)


def header_of(dataset: pydicom.Dataset, home: Home) -> Header:
    links = _kept_links(dataset) or _links(dataset, home)
    taken = next(filter(None, (_date(dataset, keyword) for keyword in _DATES)), None)
    columns = {
        "patient": links.patient,
        "date": taken.isoformat() if taken else "",
        "age": _age(dataset, taken),
        **{
            column: next(filter(None, (text(dataset, keyword) for keyword in keywords)), "")
            for column, keywords in TEXT_COLUMNS.items()
        },
    }
    header = Header({column: value for column, value in columns.items() if value}, links)
    if links.kind != Fate.REPORT:
        return header
    from .reports import read_report  # highdicom takes half a second to import.

    report, images = read_report(dataset, case_keys(home))
    return Header(header.columns, msgspec.structs.replace(links, images=images), report)


def keep_links(copy: pydicom.Dataset, links: Links) -> None:
    block = copy.private_block(_LINKS_GROUP, _LINKS_CREATOR, create=True)
    block.add_new(0, "OB", msgspec.json.encode(links))


def _kept_links(dataset: pydicom.Dataset) -> Links | None:
    if _LINKS_CREATOR not in dataset.private_creators(_LINKS_GROUP):
        return None
    kept = dataset.private_block(_LINKS_GROUP, _LINKS_CREATOR)[0].value
    return msgspec.json.decode(kept.rstrip(b"\0"), type=Links)


def _links(dataset: pydicom.Dataset, home: Home) -> Links:
    key, (kind, rank) = case_keys(home), kind_and_rank(dataset)
    qualifiers = dataset.get("IssuerOfPatientIDQualifiersSequence") or [pydicom.Dataset()]
    patient = text(dataset, "PatientID")
    return Links(
        instance=key(text(dataset, "SOPInstanceUID")),
        study=key(text(dataset, "StudyInstanceUID")),
        accession=key(text(dataset, "AccessionNumber")),
        patient=patient and home.pseudonyms([patient])[0],
        issuer=key(text(dataset, "IssuerOfPatientID") or text(qualifiers[0], "UniversalEntityID")),
        images=[
            key(text(each, "ReferencedSOPInstanceUID"))
            for each in (rank and dataset.get("SourceImageSequence")) or ()
        ],
        origin=key(str([sop_class(dataset), *(text(dataset, keyword) for keyword in _ORIGIN)])),
        kind=kind,
        rank=rank,
    )


def _date(dataset: pydicom.Dataset, keyword: str) -> date | None:
    try:
        return date.fromisoformat(text(dataset, keyword).replace(".", ""))
    except ValueError:
        return None


def _age(dataset: pydicom.Dataset, taken: date | None) -> str:
    """Whole years, from the age string or else from the birth date."""
    if stated := re.fullmatch(r"(\d{1,3})([DWMY]?)", text(dataset, "PatientAge")):
        return str(int(stated[1]) // {"D": 365, "W": 52, "M": 12}.get(stated[2], 1))
    born = _date(dataset, "PatientBirthDate")
    if born and taken and born <= taken:
        return str(taken.year - born.year - ((taken.month, taken.day) < (born.month, born.day)))
    return ""
