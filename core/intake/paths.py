"""What a file's path tells: its patient, by a pattern, and its class, by its folder."""

import re

import pandas as pd

from ..errors import InputError
from ..wording import column_name

USUAL_PATTERNS = {
    "{patient}_*": "File name, up to the first underscore",
    "{patient}-*": "File name, up to the first hyphen",
    "{patient}/*": "The folder that holds the image",
    "{patient}/**": "The top folder",
}
_WILDCARDS = {"{patient}": "([^/]+?)", "**": ".*", "*": "[^/]*?"}
FOLDER = "folder"
"""As a column's name, it stands for each image's folder: `--column folder=label`."""
_NO_CLASS = re.compile(
    r"(stud(y|ies)|series|visit|session|exam|scan|batch|part|set|fold|chunk|disk|export|site|hospital|clinic|camera"
    r"|scanner|patient|subject|case|month|week|day|year|view|images?|imgs?|photos?|data|se|st|pa?t?)_?(\d+|_[a-z])?"
    r"|(train(ing)?|test(ing)?|val(id(ation)?)?|dev|holdout)(_?(set|images|data|\d+))?|left|right|od|os|frontal|lateral"
    r"|(19|20)\d\d(_?\d\d){0,2}|\d{4,}|[\d_]{12,}|(jan|feb)(r?uary)?|march|april|june|july|august|(septem|octo|novem|decem)ber"
)
_MOST_WILDCARDS = 4
_FEW_CLASSES, _MOST_CLASSES = 4, 30


def patients_by_pattern(files: pd.Series, pattern: str) -> pd.Series:
    """The part of each path that stands at `{patient}`; missing where the path does not fit.

    `*` is any text within a name and `**` any text across folders. The pattern must reach the path's end.
    """
    pieces = re.split(r"(\{patient\}|\*\*|\*)", pattern.strip().replace("\\", "/"))
    if pieces.count("{patient}") != 1 or len(pieces) > 2 * _MOST_WILDCARDS + 3:
        raise InputError(
            f"The pattern '{pattern}' needs {{patient}} once, and at most {_MOST_WILDCARDS} asterisks. "
            "For a file called 0042_left.jpg, write {patient}_*"
        )
    body = "".join(_WILDCARDS.get(piece, re.escape(piece)) for piece in pieces)
    return files.str.extract(rf"(?:^|/){body}(?:\.[A-Za-z]\w{{1,4}})?$")[0]


def class_folders(files: pd.Series, patients: pd.Series | None, *, sure: bool = False) -> pd.Series | None:
    """Each image's folder, if the folders look like classes. Unless `sure`, their names must mean nothing else."""
    for level in (r"([^/]+)/[^/]+$", r"^([^/]+)/"):
        folders = files.str.extract(level)[0]
        if folders.isna().any() or not 2 <= folders.nunique() <= _MOST_CLASSES:
            continue
        if not sure and any(_NO_CLASS.fullmatch(column_name(name)) for name in folders.unique()):
            continue
        people = folders.value_counts() if patients is None else patients.groupby(folders).nunique()
        # Many folders of one patient each would put their names into reports, as classes.
        if people.median() > 1 or (patients is None and len(people) <= _FEW_CLASSES):
            return folders
    return None
