"""Which column of a user's table means what."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from ..errors import InputError
from ..wording import column_name, listing

IGNORED = "ignored"

# Spellings without separators, the most certain first.
_SPELLINGS = {
    "file": "file filepath path imagepath relativepath filename imagefile imagefilename imagename image img "
    "imageindex imageid imgpath imgname fname files picture photo datei dateiname fichier archivo",
    "patient": "patient patientid patientnumber patientno patientnr patientidentifier patientcode patid pid "
    "ptid subject subjectid participant participantid personid mrn medicalrecordnumber patientenid",
    "label": "label labels truelabel groundtruth class target grade drgrade diagnosis",
    "date": "date studydate examdate acquisitiondate scandate imagedate capturedate visitdate examinationdate "
    "dateofexam dateofstudy datetaken datetime timestamp datum",
    "score": "score modelscore aiscore probability prob modeloutput modelprobability predictedprobability "
    "predictionscore predprob",
    "sex": "sex gender patientsex patientgender geschlecht sexe",
    "age": "age patientage ageyears ageinyears ageatexam alter",
}
ROLES = tuple(_SPELLINGS)
_CLASS_SCORE = re.compile(r"(?:score|prob|probability)_(?:class_)?(.+)")
_IDENTIFYING = re.compile(
    r"(patient|subject|first|last|full|family|given|middle|sur|fore)?names?|(patient)?(dob|birth(date|day))"
    r"|dateofbirth|(patient|home|email)?address|e?mail|(tele)?phone(number)?|ssn|nhs(number|no)|postcode"
    r"|zip(code)?|accession(number|no)?|vorname|nachname|geburtsdatum"
)


def _compact(header: str) -> str:
    return column_name(header).replace("_", "")


def names_the_file(header: str) -> bool:
    return len(header) < 40 and _compact(header) in _SPELLINGS["file"].split()


def map_columns(headers: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Each header's name in `ImageSet.table`, or IGNORED. `chosen` overrides what is recognised."""
    headers = list(headers)
    by_name = {column_name(header): header for header in headers}
    mapping: dict[str, str] = {}
    for header, target in chosen.items():
        if column_name(header) not in by_name:
            raise InputError(f"There is no column '{header}'. The table has {listing(headers, most=12)}.")
        mapping[by_name[column_name(header)]] = column_name(target)
    for role, spellings in _SPELLINGS.items():
        free = {_compact(header): header for header in headers if header not in mapping}
        found = next((free[spelling] for spelling in spellings.split() if spelling in free), None)
        if found and role not in mapping.values():
            mapping[found] = role
    for header in headers:
        if header not in mapping:
            mapping[header] = _unrecognised(header, mapping.values())
    for target in set(mapping.values()) - {IGNORED}:
        if len(rivals := [header for header in headers if mapping[header] == target]) > 1:
            raise InputError(f"The columns {listing(rivals)} are all used as '{target}'. Choose one of them.")
    return {header: mapping[header] for header in headers}


def _unrecognised(header: str, taken: Iterable[str]) -> str:
    name, compact = column_name(header), _compact(header)
    if _IDENTIFYING.fullmatch(compact) or compact in _SPELLINGS["patient"].split():
        return IGNORED
    if scored := _CLASS_SCORE.fullmatch(name):
        return f"score_{scored[1]}"
    return attribute_name(header) if name in taken else name


def attribute_name(header: str) -> str:
    """The name under which a column is a plain attribute, whatever its header suggests."""
    name = column_name(header)
    return f"other_{name}" if name in (*ROLES, IGNORED) or is_score(name) else name


def is_score(column: str) -> bool:
    return column == "score" or column.startswith("score_")


def score_columns(table: pd.DataFrame) -> list[str]:
    """The model's outputs: one column a class if there are several, otherwise the single score."""
    by_class = sorted(column for column in table.columns if column.startswith("score_"))
    return by_class if len(by_class) > 1 or "score" not in table else ["score"]


def attribute_columns(table: pd.DataFrame) -> list[str]:
    """The columns that describe an image or its patient, the label included."""
    return [name for name in table.columns if name not in ("file", "patient", "date") and not is_score(name)]


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column that the user means by `name`, in any of its spellings."""
    roles = (role for role, spellings in _SPELLINGS.items() if _compact(name) in spellings.split())
    for candidate in (name, column_name(name), *roles):
        if candidate in table:
            return candidate
    raise InputError(f"There is no column '{name}'. Choose from {listing(table.columns[1:], most=12)}.")
