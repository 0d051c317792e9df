"""What may enter the history or a PDF, judged by how many patients it stands for and not by its header."""

import numpy as np
import pandas as pd

SMALLEST_GROUP = 5
"""Patients. A name that stands for fewer may be a person's."""
SMALL_SET = "A small set"
WITHHELD = "rare values"

_MOST_SMALL_GROUPS = 3
# One patient's folder seldom holds more, unless it is DICOM, which says whose it is.
_MOST_IMAGES_OF_ONE_PATIENT = 32


def singling_out(values: pd.Series, patients: np.ndarray | pd.Series) -> np.ndarray:
    """A mask of the rows whose value could point at a patient.

    That is any value that only one patient has. In a column with many small groups, as of surnames or birth
    dates, it is also any value that fewer than five have.
    """
    codes = pd.factorize(values)[0]
    pairs = pd.DataFrame({"value": codes, "patient": np.asarray(patients)})[codes >= 0].drop_duplicates()
    holders = np.bincount(pairs["value"], minlength=1)
    fewest = SMALLEST_GROUP if (holders < SMALLEST_GROUP).sum() > _MOST_SMALL_GROUPS else 2
    return (codes >= 0) & (holders < fewest)[codes]


def recorded_name(name: str, *, patients: int, images: int) -> str:
    """A set's name for the history, where no deletion reaches. `patients` is 0 if they are unknown.

    Sets are named after their folders, and a folder of one patient's images is often named after that patient.
    """
    small = patients < SMALLEST_GROUP if patients else images <= _MOST_IMAGES_OF_ONE_PATIENT
    return SMALL_SET if small else name
