"""Which column of a user's table means what."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from ..errors import InputError
from ..wording import class_key, column_name, listing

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
    "predictionscore predprob predproba yprob yproba yscore",
    "sex": "sex gender patientsex patientgender geschlecht sexe",
    "age": "age patientage ageyears ageinyears ageatexam alter",
}
ROLES = tuple(_SPELLINGS)
_ANSWERS = (
    "prediction predicted pred ypred predictedclass predictedlabel predclass predlabel modelprediction "
    "aiprediction airesult modelresult result decision aidecision modeldecision answer"
)
_CLASS_SCORE = re.compile(r"(?:score|prob|probability)(?:_class)?(?:_|(?=[-+<>≤≥]))(.+)")
# A first sieve only. What it misses is kept out of the records by its structure: see core/privacy.py.
_IDENTIFYING = re.compile(
    r"(patient|pat|pt|subject|participant)?(first|last|full|family|given|middle|maiden|sur|fore)?names?"
    r"|.*(physician|doctor|radiologist|operator)s?names?"
    r"|(patient|pat|pt|subject)?(dob|birth(date|day|time)|dateofbirth)"
    r"|(patient|home|email)?address|e?mail|(tele)?phone(number)?|ssn|nhs(number|no)|postcode"
    r"|zip(code)?|accession(number|no)?|vorname|nachname|geburtsdatum"
)


def _compact(header: str) -> str:
    """Without separators, and without the possessive of "Patient's Sex"."""
    return column_name(header).replace("_s_", "_").replace("_", "")


def names_the_file(header: str) -> bool:
    return len(header) < 40 and _compact(header) in _SPELLINGS["file"].split()


def map_columns(headers: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Each header's name in `ImageSet.table`, or IGNORED. `chosen` overrides what is recognised."""
    headers = list(headers)
    by_name = {class_key(header): header for header in headers}
    by_plain_name = {column_name(header): header for header in headers}
    mapping: dict[str, str] = {}
    for header, target in chosen.items():
        if not (meant := by_name.get(class_key(header)) or by_plain_name.get(column_name(header))):
            raise InputError(f"There is no column '{header}'. The table has {listing(headers, most=12)}.")
        mapping[meant] = class_key(target) if is_score(target) else column_name(target)
    single_score_chosen = "score" in mapping.values()
    for role, spellings in _SPELLINGS.items():
        free = {_compact(header): header for header in headers if header not in mapping}
        found = next((free[spelling] for spelling in spellings.split() if spelling in free), None)
        if found and role not in mapping.values():
            mapping[found] = role
    for header in headers:
        if header not in mapping:
            name = _unrecognised(header, mapping.values())
            mapping[header] = IGNORED if single_score_chosen and is_score(name) else name
    for target in set(mapping.values()) - {IGNORED}:
        if len(rivals := [header for header in headers if mapping[header] == target]) > 1:
            raise InputError(f"The columns {listing(rivals)} are all used as '{target}'. Choose one of them.")
    return {header: mapping[header] for header in headers}


def _unrecognised(header: str, taken: Iterable[str]) -> str:
    name, compact = column_name(header), _compact(header)
    if _IDENTIFYING.fullmatch(compact) or compact in _SPELLINGS["patient"].split():
        return IGNORED
    if scored := _CLASS_SCORE.fullmatch(class_key(header)):
        return f"score_{scored[1]}"
    if name not in taken:
        return name
    return attribute_name(header) if name in ROLES else class_key(header)  # As for ER+ beside ER-.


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


def answer_column(table: pd.DataFrame) -> str | None:
    """The column that holds the class that the model predicted, if there is one."""
    return next((name for name in table.columns if _compact(name) in _ANSWERS.split()), None)


def attribute_columns(table: pd.DataFrame) -> list[str]:
    """The columns that describe an image or its patient, the label included."""
    return [name for name in table.columns if name not in ("file", "patient", "date") and not is_score(name)]


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column that the user means by `name`, in any of its spellings."""
    roles = (role for role, spellings in _SPELLINGS.items() if _compact(name) in spellings.split())
    for candidate in (name, column_name(name), *roles):
        if candidate in table:
            return candidate
    reason = "could identify patients, so it is not used" if _IDENTIFYING.fullmatch(_compact(name)) else ""
    problem = f"The column '{name}' {reason}" if reason else f"There is no column '{name}'"
    raise InputError(f"{problem}. Choose from {listing(table.columns[1:], most=12)}.")
