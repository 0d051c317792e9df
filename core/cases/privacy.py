"""What may enter the history or a PDF, judged by how many patients it stands for and not by its header."""

import numpy as np
import pandas as pd

from ..wording import class_key
from .label_words import is_common_word

SMALLEST_GROUP = 5
"""Patients. A name that stands for fewer may be a person's."""
SMALL_SET = "A small set"
WITHHELD = "rare values"

_MOST_SMALL_GROUPS = 3
# One patient's folder seldom holds more, unless it is DICOM, which says whose it is.
_MOST_IMAGES_OF_ONE_PATIENT = 32


def private_rows(values: pd.Series, patients: np.ndarray | pd.Series) -> np.ndarray:
    """A mask of the rows whose value could point at a patient.

    That is a value that fewer than five patients have, unless they are several and a tenth of a small set with few
    such groups. Yes, no, a sex or a grade names nobody.
    """
    codes, names = pd.factorize(values)
    patient, everyone = pd.factorize(patients, use_na_sentinel=False)
    holders = patients_with_each(codes, len(names), patient)
    small = holders < SMALLEST_GROUP
    small[np.flatnonzero(small)] = [not _names_nobody(name) for name in names[small]]
    private = small if small.sum() > _MOST_SMALL_GROUPS else small & (holders < max(2, len(everyone) / 10))
    return np.append(private, False)[codes]  # A missing value has the code -1.


def patients_with_each(codes: np.ndarray, values: int, patient: np.ndarray) -> np.ndarray:
    """How many patients have each of so many values. Both are numbered from 0, and the code -1 is no value."""
    pairs = pd.unique((patient * values + codes)[codes >= 0])
    return np.bincount(pairs % max(values, 1), minlength=values)


def _names_nobody(value: object) -> bool:
    return value in ("F", "M") or is_common_word(class_key(value))


def recorded_name(name: str, *, patients: int, images: int) -> str:
    """A set's name for the history, where no deletion reaches. `patients` is 0 if they are unknown.

    Sets are named after their folders, and a folder of one patient's images is often named after that patient.
    """
    small = patients < SMALLEST_GROUP if patients else images <= _MOST_IMAGES_OF_ONE_PATIENT
    return SMALL_SET if small else name
