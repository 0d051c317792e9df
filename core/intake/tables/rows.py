"""A table's cells under the names of their parts, ready to be merged. Blanks are missing values."""

import pandas as pd

from ...cases.columns import IDENTIFIERS, IGNORED, is_score
from ...cases.limits import MOST_CONDITIONS
from ...cases.values import read_attribute, read_score_lists, read_scores
from ...errors import InputError
from ...wording import class_key, spoken
from ..source import Reading, Source
from .dates import read_dates
from .roles import Roles

_ROUNDED_BY_A_SPREADSHEET = r"\d(?:[.,]\d{1,9})?[eE]\+\d\d"


def named_rows(
    source: Source, roles: Roles, reading: Reading, used: pd.Index, notices: list[str]
) -> pd.DataFrame:
    """By row number. Scores are numbers, dates are year-month-day, and each condition has columns of its own."""
    assert source.cells is not None
    names = {
        header: name
        for header, name in roles.names.items()
        if name != IGNORED and not (name == "file" and roles.files)
    }
    rows = source.cells[list(names)].rename(columns=names)
    for name in () if source.settled else rows.columns.intersection(["case", "patient"]):
        if len(rounded := rows[name][rows[name].str.fullmatch(_ROUNDED_BY_A_SPREADSHEET)]):
            raise InputError(
                f"{source.table_name}, row {rounded.index[0]}, has the {name} '{rounded.iloc[0]}': a spreadsheet has "
                "rounded a long ID, so that different ones look alike. Export that column as text."
            )
    if "score" in rows and len((by_class := read_score_lists(rows["score"])).columns):
        rows = rows.drop(columns=list(filter(is_score, rows))).join(by_class)
    else:
        rows = rows.assign(**{name: read_scores(rows[name]) for name in filter(is_score, rows)})
    if "date" in rows:
        days, unread = read_dates(
            rows["date"], source=source.table_name, day_first=reading.day_first, required=used
        )
        rows["date"] = days.dt.strftime("%Y-%m-%d").astype("str")
        notices += unread
    rows = rows.mask(rows == "")
    return _spread_by_condition(rows, source.table_name) if "condition" in rows else rows


def _spread_by_condition(rows: pd.DataFrame, table_name: str) -> pd.DataFrame:
    """From a row for each case and condition. Merging then gathers a case's rows."""
    written = rows.pop("condition")
    conditions = written.map({name: class_key(name) for name in written.dropna().unique()})
    if conditions.nunique() > MOST_CONDITIONS:
        raise InputError(
            f"{table_name} names {conditions.nunique():,} conditions, past the limit of {MOST_CONDITIONS}. Check "
            "which column is the condition."
        )
    # A label that names conditions is about the whole case.
    names = set(conditions.dropna())
    listed = "label" in rows and any(class_key(label) in names for label in rows["label"].dropna().unique())
    parts = [part for part in ("score", "result", *([] if listed else ["label"])) if part in rows]
    spread = {
        f"{part}_{name}": rows[part].where(conditions == name) for part in parts for name in sorted(names)
    }
    return rows.drop(columns=parts).assign(**spread)


def typed(rows: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
    """Dates, numbers and groups in place of text."""

    def column(name: str, cells: pd.Series) -> pd.Series:
        if name == "date":
            return pd.to_datetime(cells.fillna(""), format="%Y-%m-%d").astype("datetime64[s]")
        if is_score(name) or name in IDENTIFIERS:
            return cells
        values, doubt = read_attribute(name, cells.fillna("").astype("str"))
        if doubt:
            notices.append(f"The column '{spoken(name)}' is read as groups, not as numbers: {doubt}.")
        return values

    return pd.DataFrame({name: column(name, rows[name]) for name in rows}, index=rows.index)
