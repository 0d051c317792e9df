"""The words in which people write true labels: yes and no, unknown, and several conditions in one cell."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import pandas as pd

from ..wording import class_key, group_name

_YES = frozenset(["1", "y", "yes", "t", "true", "pos", "positive", "+", "present", "ja", "oui", "si", "sí"])
_NO = frozenset(["0", "n", "no", "f", "false", "neg", "negative", "-", "absent", "nein", "non"])
_POSITIVE = re.compile(
    r"abnormal|malignant|refer(able|ral|red)?|recall(ed)?|flag(ged)?|suspicious|detected|diseased?|.+(\+|_pos|_positive|_present)"
)
_NEGATIVE = re.compile(
    r"-1|normal|healthy|benign|none|no_(findings?|disease|abnormality)|.+(-|_neg|_negative|_absent)"
)
_NEGATED = re.compile(r"(?:no_|not_|non_?)(.+)")
_NO_LABEL = (
    "na n_a nan null nd n_d unk unknown not_known missing blank empty pending awaiting tbd tbc unlabelled "
    "unlabeled not_labelled not_labeled no_label no_data ungraded not_graded not_available not_applicable "
    "not_recorded not_reported not_assessed not_done not_read unspecified unbekannt inconnu desconocido "
    "not_reviewed not_yet_read not_yet_reviewed not_biopsied not_tested not_evaluated no_result no_report"
)
_COULD_NOT_TELL = (
    "uncertain unsure not_sure unclear indeterminate undetermined equivocal inconclusive ungradable "
    "ungradeable not_gradable not_gradeable non_gradable unreadable unassessable "
    "non_diagnostic nondiagnostic not_evaluable non_evaluable no_consensus cannot_grade can_t_grade"
)
UNKNOWN = frozenset(_NO_LABEL.split())
"""Words that only say that there is no label."""
UNDECIDED = frozenset(_COULD_NOT_TELL.split())
"""Words for a reader who could not tell. A model may have them as a class."""

_LIST = re.compile(r"[|;\n]|['\"]\s*,\s*['\"]")
_PERHAPS_A_LIST = re.compile(rf"{_LIST.pattern}|[,/&]|(?<=\w) ?\+ ?(?=\w)| and ")


def is_yes_or_no(key: str) -> bool:
    return key in _YES or key in _NO


def says_positive(key: str) -> bool:
    return key in _YES or (bool(_POSITIVE.fullmatch(key)) and not says_negative(key))


def says_negative(key: str) -> bool:
    return key in _NO or bool(_NEGATIVE.fullmatch(key) or negated(key))


def negated(key: str) -> str:
    """What it denies, as in "no DR". That may be a condition, or that anyone looked."""
    found = _NEGATED.fullmatch(key)
    return found[1] if found and not _NEGATIVE.fullmatch(key) and key not in UNKNOWN | UNDECIDED else ""


def says_failure(key: str) -> bool:
    """Whether a device says that it has no result."""
    return bool(
        re.search(
            r"error|fail|time_?out|reject|insufficient|inadequate|unable|poor_quality|not_processed", key
        )
    )


def is_grade(key: str) -> bool:
    return bool(re.fullmatch(r"-?\d+", key))


def is_common_word(key: str) -> bool:
    """Whether it is in every table of its kind, and so can name nobody."""
    plain = key in UNKNOWN | UNDECIDED | _YES | _NO
    return plain or bool(re.fullmatch(r"-?\d?|(ab)?normal|benign|malignant|healthy|none|no_finding", key))


def says_nothing(key: str, others: Collection[str]) -> bool:
    """Whether this value means "no label" in a column that also has the others."""
    if key == "-1":  # Beside 0, as in CheXpert, it is "uncertain". Beside 1 alone it is "no".
        return any(map(says_negative, set(others) - {key}))
    if key == "-":
        return "+" not in others and any(says_negative(other) for other in set(others) - {"-", "--"})
    if key == "none":  # As Python writes a blank, unless it is the only way of saying "no disease".
        return any(says_negative(other) for other in set(others) - {"none", "-", "--"})
    return key in UNKNOWN or key in ("", "--")


def unified(keys: Iterable[str]) -> dict[str, str]:
    """For each key, the first among them that is another spelling of the same yes or no."""
    keys = list(dict.fromkeys(keys))
    grades = any(is_grade(key) and key not in ("-1", "0", "1") for key in keys)
    first: dict[bool, str] = {}
    return {
        key: first.setdefault(key in _YES, key)
        if is_yes_or_no(key) and not (grades and is_grade(key)) and not says_nothing(key, keys)
        else key
        for key in keys
    }


def conditions_in(cells: Collection[str], whole: Collection[str] = ()) -> dict[str, list[str]]:
    """Each cell's parts, as in 'Effusion|Mass'. A cell whose key is in `whole` is never split.

    A comma or a slash also stands inside single names, so it separates only parts that occur elsewhere too.
    """

    def split(cell: str, separator: re.Pattern) -> list[str]:
        return [part.strip(" []{}'\"") for part in separator.split(cell) if class_key(part)]

    seen = Counter(class_key(part) for cell in cells for part in split(cell, _PERHAPS_A_LIST))
    found = {}
    for cell in cells:
        parts = split(cell, _PERHAPS_A_LIST)
        if not all(seen[class_key(part)] > 1 or class_key(part) in whole for part in parts):
            parts = split(cell, _LIST)
        contradicts = any(says_negative(class_key(part)) for part in parts)
        single = len(parts) < 2 or contradicts or class_key(cell) in {*whole, *UNKNOWN}
        found[cell] = [cell] if single else parts
    return found


def tidied(labels: pd.Series) -> pd.Series:
    """Missing where the cell says so, and each class in its commonest spelling. Grades become numbers."""
    if pd.api.types.is_numeric_dtype(labels):
        return (
            labels.astype("Float64").mask(labels == -1).convert_dtypes()
            if {-1, 0} <= set(labels.dropna().unique())
            else labels
        )
    written = (
        labels.value_counts().sort_index(key=lambda names: names.map(group_name)).sort_values()[::-1].index
    )
    parts = conditions_in(list(map(group_name, written)))
    keys = {label: "|".join(sorted(map(class_key, parts[group_name(label)]))) for label in written}
    classes, spelling = unified(keys.values()), dict[str, str]()
    names = {
        label: spelling.setdefault(classes[key], group_name(label))
        for label, key in keys.items()
        if not says_nothing(key, classes)
    }
    if all(map(is_grade, spelling)):
        return labels.map({label: int(classes[keys[label]]) for label in names}).astype("Int64")
    return labels.map(names).astype("str")
