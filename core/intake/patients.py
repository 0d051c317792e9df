"""Whose each image or case is."""

import pandas as pd

from ..cases.values import MISSING
from .paths import patients_by_pattern
from .source import Reading

FROM_THE_TABLE = "a column of the table"


def patients_of(written: pd.Series, rule: str, names: pd.Series, reading: Reading) -> tuple[pd.Series, str]:
    """As far as the data gives them, and how. `names` are those of the files or the cases."""
    patients = written.mask(written.str.lower().isin(set(MISSING) - {"na"}) | _is_placeholder(written))
    if reading.patient_pattern:
        patients, rule = patients_by_pattern(names, reading.patient_pattern), "a pattern in the file path"
    if reading.one_per_patient and patients.nunique() <= 1:
        patients[:] = None  # One ID for a whole set is an anonymiser's placeholder.
    return patients, rule


def each_a_patient(
    patients: pd.Series, rule: str, own: pd.Series, unit: str, notices: list[str]
) -> tuple[pd.Series, str]:
    """The user's word covers only those whose patient the data does not give. `own` has an ID for each."""
    unknown, stated = patients.isna(), f"each {unit} is a different patient, as stated by the user"
    if patients.dropna().duplicated().any():
        notices.append(f"Some {unit}s share a patient according to {rule}, so they are kept together.")
    if unknown.all():
        return own, stated
    return patients.fillna(own), f"{rule}; otherwise {stated}" if unknown.any() else rule


def _is_placeholder(patients: pd.Series) -> pd.Series:
    """What an anonymiser writes for everyone. It could be a real ID, so it must also have far too many images."""
    images = patients.value_counts()
    suspects = images.index.str.fullmatch(r"(?i)anon\w*|de-?identified|redacted|removed|test|x+|0+|9{3,}")
    usual = images[~suspects].max() if not suspects.all() else float("inf")
    return patients.isin(images.index[suspects & (images > 4 * usual)])
