"""Any column as groups that a person can name: categories as they are, numbers in bands, dates by month."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import first_spellings, group_key, listing, spoken
from .columns import IDENTIFIERS, attribute_columns, find_column
from .privacy import private_rows

MOST_GROUPS = 60
_MOST_NUMBERS_AS_GROUPS = 8


def groups_of(values: pd.Series, like: pd.Series | None = None, *, bands: bool = True) -> pd.Series:
    """An ordered categorical of group names. Bands and spellings are those of `like`, if it is given."""
    like = values if like is None or like.isna().all() else like
    if pd.api.types.is_datetime64_any_dtype(values):
        names = values.dt.strftime("%Y-%m")
        return names.astype(pd.CategoricalDtype(sorted(names.dropna().unique()), ordered=True))
    numeric = all(pd.api.types.is_numeric_dtype(column) for column in (values, like))
    if bands and numeric and is_banded(like):
        return _bands(values.astype(float), like.dropna().to_numpy(float))
    known = [*like.dropna().unique(), *values.dropna().unique()]
    names = first_spellings(sorted(known) if numeric else sorted(known, key=group_key))
    return values.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values())), ordered=True))


def is_banded(values: pd.Series) -> bool:
    """Whether its groups are months or ranges, and not the values themselves."""
    many = pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_NUMBERS_AS_GROUPS
    return many or pd.api.types.is_datetime64_any_dtype(values)


def group_counts(*tables: pd.DataFrame) -> dict[str, int]:
    """For each attribute that tells cases apart and names nobody, its most groups in any of these tables.

    The truth is no attribute.
    """
    counts, unfit = Counter[str](), {"label"}
    for table in tables:
        for name in attribute_columns(table):
            counts[name] = max(counts[name], groups_of(table[name]).nunique())
            # A later set may be small, and its few values are then pooled.
            if name not in tables[0] or table is tables[0]:
                unfit |= {name} if is_identifying(table, name) else set()
    return {name: number for name, number in counts.items() if number > 1 and name not in unfit}


def groupable_columns(*tables: pd.DataFrame) -> list[str]:
    return [name for name, number in group_counts(*tables).items() if number <= MOST_GROUPS]


def private_groups(table: pd.DataFrame, column: str) -> np.ndarray:
    """A mask of the rows whose group may not be printed or recorded, as it could point at a patient."""
    values = table[column]
    if column in IDENTIFIERS:
        return values.notna().to_numpy()
    if is_banded(values) or (column == "age" and pd.api.types.is_numeric_dtype(values)):
        return np.zeros(len(table), dtype=bool)
    return private_rows(values, patients_or_cases(table))


def is_identifying(table: pd.DataFrame, column: str) -> bool:
    """Whether most of its values point at a patient, as names, birth dates and free text do."""
    return bool(private_groups(table, column).sum() > table[column].notna().sum() / 2)


def case_names(table: pd.DataFrame) -> pd.Series:
    return table["file" if "file" in table else "case"]


def patients_or_cases(table: pd.DataFrame) -> pd.Series:
    return table["patient"].fillna(case_names(table)).astype("str").str.casefold()


def _bands(values: pd.Series, like: np.ndarray) -> pd.Series:
    """About quartiles, cut at round numbers."""
    quartiles = np.percentile(like, (25, 50, 75))
    width = (quartiles[2] - quartiles[0]) or float(np.ptp(like))
    step = max(
        size for size in np.outer(10.0 ** np.arange(-12, 15), (1, 5)).flat if size <= max(width / 2, 1e-12)
    )
    edges = np.unique(np.round(np.round(quartiles / step) * step, 12))
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
    names = [f"under {edges[0]:g}", *between, f"{edges[-1]:g} and over"]
    return pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=names)


def names_private_group(table: pd.DataFrame, name: str, groups: Sequence[str]) -> bool:
    """Whether this condition of `rows_where` could point at a patient, and so may not be recorded."""
    return bool((private_groups(table, _column_of(table, name)) & rows_where(table, {name: groups})).any())


def _column_of(table: pd.DataFrame, name: str) -> str:
    return find_column(table, "date" if name == "month" and name not in table else name)


def rows_where(
    table: pd.DataFrame, conditions: Mapping[str, Sequence[str]], like: pd.DataFrame | None = None
) -> np.ndarray:
    """A mask of the rows that meet the conditions. Columns and groups are those of `like`, if given."""
    like = table if like is None else like
    chosen = np.ones(len(table), dtype=bool)
    for name, wanted in conditions.items():
        column = _column_of(like, name)
        known = {group_key(group): group for group in groups_of(like[column]).cat.categories}
        if unknown := [group for group in wanted if group_key(group) not in known]:
            raise InputError(
                f"No image has {name} '{unknown[0]}'. There are {listing(known.values(), most=12)}."
            )
        if column not in table:
            return ~np.ones(len(table), dtype=bool)
        groups = groups_of(table[column], like[column])
        chosen &= groups.isin([known[group_key(group)] for group in wanted]).to_numpy()
    return chosen


def subset_name(name: str, table: pd.DataFrame, where: Mapping[str, Sequence[str]]) -> str:
    """Made of its groups. The history keeps names, so a group that could point at a patient is left out."""
    parts: list[str] = []
    for column, groups in where.items():
        private = names_private_group(table, column, groups)
        parts += [f"selected by {spoken(column)}"] if private else groups
    return f"{name}, {listing(parts)}"
