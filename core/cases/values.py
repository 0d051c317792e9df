"""Text cells to numbers and groups. A column stays text unless reading it as numbers loses nothing."""

import re

import numpy as np
import pandas as pd

from ..wording import class_key, first_spellings, group_name

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "none", "unknown", "missing", "-", "--", "–", "?", "#n/a")
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_IDENTIFIER = re.compile(
    r"(.*_)?(id|uid|code|version|firmware|software|serial|no|nr|site|centre|center|clinic|hospital|institution"
    r"|station|device|scanner|camera|model|manufacturer|operator|batch|lot)"
)
_SEXES = {
    **dict.fromkeys(("f", "female", "woman", "women", "w", "weiblich", "femme", "fem"), "F"),
    **dict.fromkeys(("m", "male", "man", "men", "männlich", "homme"), "M"),
}
_AGE = re.compile(
    r"(?i)[>≥]?=? ?(\d+(?:[.,]\d+)?)\+? ?(y|yo|yrs?|years?(?: old)?|jahre|m|months?|w|weeks?|d|days?)?"
)
_PARTS_OF_A_YEAR = {"m": 12, "w": 52.18, "d": 365.25}
_PLAIN_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# As in 85 %, <0.01, [0.85], np.float32(0.85) and tensor([0.85], device='cuda:0').
_PRINTED_SCORE = rf"^(?:[\w.]+\()?[\[(\s'<>≤≥=]*({_NUMBER})\s*(%)?[\])\s']*(?:,\s*\w+=.*|,\))?$"
_LISTED_SCORE = re.compile(rf"(?<![\w.])({_PLAIN_NUMBER})")
_NAMED_SCORE = re.compile(rf"[{{,]\s*['\"]?([^'\":{{}},]+)['\"]?\s*:\s*(?:\w+\.\w+\()?({_PLAIN_NUMBER})")
_FEW_GROUPS = 12


def _is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING)


def _in_ascii(cells: pd.Series) -> pd.Series:
    """Full-width digits and the typographic minus."""
    return cells if cells.str.isascii().all() else cells.str.normalize("NFKC").str.replace("−", "-")


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(_in_ascii(cells).str.replace(",", "."), errors="coerce").astype(float)


def read_scores(cells: pd.Series) -> pd.Series:
    """Numbers as programs print them, and percentages as fractions. Anything else is NaN: no result."""
    scores = pd.to_numeric(cells, errors="coerce").astype(float)
    if (odd := scores.isna() & (cells != "")).any():
        found = _in_ascii(cells[odd]).str.extract(_PRINTED_SCORE)
        scores[odd] = _numbers(found[0].fillna("")) / np.where(found[1].notna(), 100, 1)
    return scores.where(np.isfinite(scores))


def read_score_lists(cells: pd.Series) -> pd.DataFrame:
    """A column for each class, if the cells are lists such as [0.1, 0.9] or {'yes': 0.9, 'no': 0.1}; else none."""
    filled = cells[~_is_missing(cells)].head(100)
    if len(filled) and all(map(_NAMED_SCORE.search, filled)):
        rows = [dict(_NAMED_SCORE.findall(cell)) for cell in cells]
    elif filled.str.contains(rf"\[\s*(?:\w+\.\w+\()?{_PLAIN_NUMBER}\)?(?:,\s*|\s+)\S").all() and len(filled):
        rows = [dict(enumerate(_LISTED_SCORE.findall(cell.partition("]")[0]))) for cell in cells]
    else:
        return pd.DataFrame(index=cells.index)
    return (
        pd.DataFrame(rows, index=cells.index)
        .astype(float)
        .rename(columns=lambda name: f"score_{class_key(name)}")
    )


def _years(cells: pd.Series) -> pd.Series:
    """Ages as plain numbers: from DICOM's 040Y and 018M, and from an anonymiser's 90+. Nobody is 999."""
    spellings = {}
    for text in cells.unique():
        if found := _AGE.fullmatch(text):
            years = float(found[1].replace(",", ".")) / _PARTS_OF_A_YEAR.get((found[2] or "y")[0].lower(), 1)
            spellings[text] = (
                group_name(years if found[2] is None else round(years, 2)) if years < 130 else ""
            )
    return cells.map(spellings).fillna(cells).astype("str")


def read_attribute(column: str, cells: pd.Series) -> tuple[pd.Series, str]:
    """The column as numbers or as groups, and a notice if it nearly was numbers."""
    if column == "sex":
        return _groups(cells.str.lower().map(_SEXES).fillna(cells).mask(_is_missing(cells), "")), ""
    if column == "age":
        cells = _years(cells)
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
