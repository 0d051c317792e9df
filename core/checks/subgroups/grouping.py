"""From columns to the groups that are judged. None of their names can point at a patient."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.columns import IDENTIFIERS, find_column, is_score
from ...cases.groups import MOST_GROUPS, groups_of, is_identifying
from ...cases.privacy import WITHHELD
from ...errors import InputError
from ...wording import spoken

_NOT_RECORDED = "not recorded"


def groupable(cases: Cases, column: str) -> str:
    """The column's name in the table, if its groups may be printed."""
    name = find_column(cases.table, column)
    if name in IDENTIFIERS or is_score(name):
        raise InputError(f"'{name}' is not an attribute to group by. Choose one such as sex or site.")
    if is_identifying(cases.table, name):
        raise InputError(
            f"Most values of '{spoken(name)}' belong to very few patients, so its groups could identify patients. "
            "Choose a column such as sex or site."
        )
    return name


def first_with(sets: Sequence[Cases], columns: Sequence[str]) -> Cases:
    """The set that defines these groups. If none has the columns, the first, for its error."""
    for cases in sets:
        with suppress(InputError):
            grouping_title(cases, columns)
            return cases
    return sets[0]


def grouping_title(first: Cases, columns: Sequence[str]) -> str:
    return " and ".join(spoken(find_column(first.table, column)) for column in columns)


def grouped(cases: Cases, first: Cases, columns: Sequence[str]) -> pd.Series | None:
    """Each image's group, in the first set's bands. None if a column is missing."""
    names = [groupable(first, column) for column in columns]
    if not all(name in cases.table for name in names):
        return None
    parts = [_named_groups(cases, first, name) for name in names]
    shape = [len(part.cat.categories) for part in parts]
    codes, crossed = pd.factorize(np.ravel_multi_index([part.cat.codes for part in parts], shape), sort=True)
    present = np.column_stack(np.unravel_index(crossed, shape))
    if len(present) > MOST_GROUPS or (
        len(present) > 12 and cases.table["patient"].groupby(codes).nunique().median() < 2
    ):
        raise InputError(
            f"Grouping '{cases.name}' by {grouping_title(first, columns)} gives {len(present):,} groups, which are too "
            "many or too small to judge, and could identify patients. Choose a column with fewer values."
        )
    titles = [
        ", ".join(part.cat.categories[code] for part, code in zip(parts, group, strict=True))
        for group in present
    ]
    return pd.Series(pd.Categorical.from_codes(codes, titles))


def _named_groups(cases: Cases, first: Cases, column: str) -> pd.Series:
    groups = groups_of(cases.table[column], first.table[column])
    groups = groups.cat.add_categories(
        [n for n in (WITHHELD, _NOT_RECORDED) if n not in groups.cat.categories]
    )
    return groups.mask(cases.is_private(column), WITHHELD).fillna(_NOT_RECORDED)
