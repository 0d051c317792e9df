"""Which column of a user's table means what."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from ..errors import InputError
from ..wording import class_key, column_name, listing

IGNORED = "ignored"
IDENTIFIERS = ("file", "case", "patient")

# Spellings without separators, the most certain first.
_SPELLINGS = {
    "file": "file filepath path imagepath relativepath filename imagefile imagefilename imagename image img "
    "imageindex imageid imgpath imgname fname files picture photo datei dateiname fichier archivo",
    "case": "case accessionnumber accession accessionno accessionnr accessionid accno accnum caseid casenumber "
    "caseno examid examnumber studyinstanceuid studyuid studyid",
    "patient": "patient patientid patientnumber patientno patientnr patientidentifier patientcode patid pid "
    "ptid subject subjectid participant participantid personid mrn medicalrecordnumber patientenid",
    "label": "label labels truelabel groundtruth class target grade drgrade diagnosis",
    "date": "date studydate examdate acquisitiondate scandate imagedate capturedate visitdate examinationdate "
    "dateofexam dateofstudy datetaken datetime timestamp datum",
    "score": "score modelscore aiscore aiprobability probability prob modeloutput modelprobability "
    "predictedprobability predictionscore predprob predproba yprob yproba yscore",
    "result": "result airesult modelresult deviceresult aidecision modeldecision decision predictedclass "
    "predictedlabel predclass predlabel aiprediction modelprediction "
    "prediction predicted pred ypred aioutput answer",
    "site": "site siteid sitename sitecode",
    "version": "version modelversion aiversion algorithmversion",
    "view": "view viewposition",
    "sex": "sex gender patientsex patientgender geschlecht sexe",
    "age": "age patientage ageyears ageinyears ageatexam alter",
}
ROLES = tuple(_SPELLINGS)
_CLASS_SCORE = re.compile(r"(?:score|prob|probability)(?:_class)?(?:_|(?=[-+<>≤≥]))(.+)")
_CONDITION_SCORE = re.compile(r"(.+)_(?:score|prob|probability)")
_CONDITION_RESULT = re.compile(r"(?:result|decision|predicted)_(.+)|(.+)_(?:result|decision|predicted)")
_CONDITION_LABEL = re.compile(r"(?:label|true|truth|gt)_(.+)|(.+)_(?:label|true|truth|gt)|(.+)")
_SITES = ("hospital", "clinic", "centre", "center", "institution")
# A first sieve only. What it misses is kept out of the records by its structure: see privacy.py.
_IDENTIFYING = re.compile(
    r"(patient|pat|pt|subject|participant)?(first|last|full|family|given|middle|maiden|sur|fore)?names?"
    r"|.*(physician|doctor|radiologist|operator)s?names?"
    r"|(patient|pat|pt|subject)?(dob|birth(date|day|time)|dateofbirth)"
    r"|(patient|home|email)?address|e?mail|(tele)?phone(number)?|ssn|nhs(number|no)|postcode"
    r"|zip(code)?|vorname|nachname|geburtsdatum"
)


@dataclass(frozen=True)
class ColumnPart:
    header: str
    part: str
    why: str


def _compact(header: str) -> str:
    """Without separators, and without the possessive of "Patient's Sex"."""
    return column_name(header).replace("_s_", "_").replace("_", "")


def names_the_file(header: str) -> bool:
    return len(header) < 40 and _compact(header) in _SPELLINGS["file"].split()


def spelled_role(header: str) -> str:
    """The part that this header usually names, if any."""
    return next((role for role, spellings in _SPELLINGS.items() if _compact(header) in spellings.split()), "")


def names_a_key(header: str) -> bool:
    return len(header) < 40 and spelled_role(header) in ("file", "case")


def map_columns(headers: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Each header's name in `ImageSet.table`, or IGNORED. `chosen` overrides what is recognised."""
    headers = list(headers)
    by_name = {class_key(header): header for header in headers}
    by_plain_name = {column_name(header): header for header in headers}
    mapping: dict[str, str] = {}
    for header, target in chosen.items():
        if not (meant := by_name.get(class_key(header)) or by_plain_name.get(column_name(header))):
            raise InputError(f"There is no column '{header}'. The table has {listing(headers, most=12)}.")
        mapping[meant] = class_key(target) if "_" in target else column_name(target)
    single_score_chosen = "score" in mapping.values()
    for role, spellings in _SPELLINGS.items():
        free = {_compact(header): header for header in headers if header not in mapping}
        found = next((free[spelling] for spelling in spellings.split() if spelling in free), None)
        if found and role not in mapping.values():
            mapping[found] = role
    if "score" not in mapping.values():
        mapping |= _by_condition([header for header in headers if header not in mapping], mapping)
    for header in headers:
        if header not in mapping:
            name = _unrecognised(header, mapping.values())
            mapping[header] = IGNORED if single_score_chosen and is_score(name) else name
    for target in set(mapping.values()) - {IGNORED, "file"}:
        if len(rivals := [header for header in headers if mapping[header] == target]) > 1:
            raise InputError(f"The columns {listing(rivals)} are all used as '{target}'. Choose one of them.")
    return {header: mapping[header] for header in headers}


def _by_condition(headers: list[str], mapped: Mapping[str, str]) -> dict[str, str]:
    """Columns that come in pairs, such as `Effusion` and `prob_Effusion`: an output, and the label for it."""

    def named(*patterns: re.Pattern[str], among: Iterable[str] = headers) -> dict[str, str]:
        found = ((header, pattern.fullmatch(class_key(header))) for header in among for pattern in patterns)
        return {header: next(filter(None, match.groups())) for header, match in found if match}

    scores, results = named(_CLASS_SCORE, _CONDITION_SCORE), named(_CONDITION_RESULT)
    outputs = {*scores.values(), *results.values(), *(name[6:] for name in mapped.values() if is_score(name))}
    free = [header for header in headers if header not in scores | results]
    labels = {header: name for header, name in named(_CONDITION_LABEL, among=free).items() if name in outputs}
    if len(labels) < (2 if "label" in mapped.values() else 1):
        labels = {}
    conditions = {*labels.values(), *named(_CLASS_SCORE).values()}
    kinds = {"label": labels, "score": scores, "result": results}
    return {
        h: f"{kind}_{name}"
        for kind, found in kinds.items()
        for h, name in found.items()
        if name in conditions
    }


def _unrecognised(header: str, taken: Iterable[str]) -> str:
    name, compact = column_name(header), _compact(header)
    if _IDENTIFYING.fullmatch(compact) or spelled_role(header) in ("patient", "case"):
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


def conditions_with(part: str, columns: Iterable[str]) -> list[str]:
    """The conditions that have a column of their own for this part: label, score or result.

    `label_source` is an attribute, unless the model also has an output for "source".
    """
    named = [column.partition("_")[::2] for column in columns]
    own, scored, labelled = (
        {name for kind, name in named if kind == each and name} for each in (part, "score", "label")
    )
    decided = {name for kind, name in named if kind == "result"} & labelled
    return sorted(own & (scored | decided))


def part_columns(part: str, columns: Iterable[str]) -> list[str]:
    """All that hold labels, or all that hold results."""
    columns = list(columns)
    return [
        name
        for name in (part, *(f"{part}_{each}" for each in conditions_with(part, columns)))
        if name in columns
    ]


def output_columns(table: pd.DataFrame) -> list[str]:
    return [*score_columns(table), *part_columns("result", table)]


def has_outputs(table: pd.DataFrame) -> bool:
    return bool(output_columns(table))


def attribute_columns(table: pd.DataFrame) -> list[str]:
    """The columns that describe a case or its patient. `label` is one, unless each condition has its own."""
    others = {*IDENTIFIERS, "date", *part_columns("result", table), *part_columns("label", table)} - {"label"}
    return [name for name in table.columns if name not in others and not is_score(name)]


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column that the user means by `name`, in any of its spellings."""
    role = spelled_role(name)
    for candidate in (name, column_name(name), role, *(_SITES if role == "site" else ())):
        if candidate in table:
            return candidate
    reason = "could identify patients, so it is not used" if _IDENTIFYING.fullmatch(_compact(name)) else ""
    problem = f"The column '{name}' {reason}" if reason else f"There is no column '{name}'"
    raise InputError(f"{problem}. Choose from {listing(table.columns[1:], most=12)}.")


def column_in(table: pd.DataFrame, name: str) -> str | None:
    """`find_column`, where the table may lack it."""
    with suppress(InputError):
        return find_column(table, name)
    return None
