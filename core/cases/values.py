"""Text cells to numbers and groups. A column stays text unless reading it as numbers loses nothing."""

import re

import numpy as np
import pandas as pd

from ..wording import first_spellings

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "none", "unknown", "missing", "-", "--", "–", "?", "#n/a")
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_IDENTIFIER = re.compile(
    r"(.*_)?(id|uid|code|version|firmware|software|serial|no|nr|site|centre|center|clinic|hospital|institution"
    r"|device|scanner|camera|model|manufacturer|operator|batch|lot)"
)
_SEXES = {
    **dict.fromkeys(("f", "female", "woman", "women", "w", "weiblich", "femme", "fem"), "F"),
    **dict.fromkeys(("m", "male", "man", "men", "männlich", "homme"), "M"),
}
_AGE_IN_YEARS = r"(?i)^0*(\d+(?:[.,]\d+)?)\s*(?:y|yo|yrs?|years?(?: old)?|jahre)?$"
_FEW_GROUPS = 12


def _is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING)


def _in_ascii(cells: pd.Series) -> pd.Series:
    """Full-width digits and the typographic minus."""
    return cells.str.normalize("NFKC").str.replace("−", "-")


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(_in_ascii(cells).str.replace(",", "."), errors="coerce").astype(float)


def read_scores(cells: pd.Series) -> pd.Series:
    """Numbers, or percentages as fractions. Anything else is NaN, and is named when a test needs it."""
    return _numbers(cells.str.rstrip("% \u00a0")) / np.where(cells.str.endswith("%"), 100, 1)


def read_attribute(column: str, cells: pd.Series) -> tuple[pd.Series, str]:
    """The column as numbers or as groups, and a notice if it nearly was numbers."""
    if column == "sex":
        return _groups(cells.str.lower().map(_SEXES).fillna(cells).mask(_is_missing(cells), "")), ""
    if column == "age":
        cells = cells.str.replace(_AGE_IN_YEARS, r"\1", regex=True)
    if cells.str.fullmatch(r"0|[1-9][0-9]{0,14}").all() and len(cells) and not _IDENTIFIER.fullmatch(column):
        return cells.astype("int64"), ""
    filled = _in_ascii(cells[~_is_missing(cells)])
    numeric = filled.str.fullmatch(_NUMBER)
    if filled.empty or _IDENTIFIER.fullmatch(column) or numeric.mean() < 0.8:
        return _groups(cells), ""
    if not numeric.all():
        return _groups(cells), f"'{filled[~numeric].iloc[0]}' is not a number"
    spellings = pd.Series(filled.unique())
    marked = spellings[spellings.str.contains(",")]
    if len(marked) and marked.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        return _groups(cells), f"the comma in '{marked.iloc[0]}' could mark decimals or thousands"
    if column != "age" and _are_codes(spellings):
        return _groups(cells), ""
    numbers = _numbers(cells)
    if (numbers.dropna() % 1 == 0).all() and numbers.abs().max() < 2**53:
        return numbers.astype("Int64" if numbers.isna().any() else "int64"), ""
    return numbers, ""


def _are_codes(spellings: pd.Series) -> bool:
    """True for 007, for digits past a float's precision, and for versions such as 1.9, 1.10."""
    if spellings.str.fullmatch(r"0\d+|\d{16,}").any():
        return True
    decimals = spellings.str.extract(r"[.,](\d+)$")[0].dropna()
    padded = decimals.str.fullmatch(r"[1-9]0").any() and (decimals.str.len() == 1).any()
    return bool(padded and len(spellings) <= _FEW_GROUPS)


def _groups(cells: pd.Series) -> pd.Series:
    """Spellings that differ only in case or spacing become the commonest of them."""
    counts = cells[cells != ""].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return cells.map(first_spellings(counts.index)).astype("str")
