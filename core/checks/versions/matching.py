"""Which row of the old version's set is which of the new one's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.columns import part_columns
from ...cases.groups import case_names
from ...cases.label_words import tidied
from ...errors import InputError
from ...intake.tables.joining import plain_key
from ...stats.limits import FEWEST_PATIENTS
from ...wording import count

_MOST_MISFITS = 0.05
# Labels that change this often from row to row agree in two tables only if the cases are the same.
_FEWEST_CHANGES = 20


class Match(NamedTuple):
    old: np.ndarray
    new: np.ndarray
    """Positions, pair by pair."""
    how: str


def matched(old: Cases, new: Cases, *, by_order: bool = False) -> Match:
    """Both have a row a case. Their order counts only on the user's word, or where the labels bear it out."""
    if by_order and len(old) != len(new):
        raise InputError(
            f"'{old.name}' has {count(len(old), old.unit)} and '{new.name}' {len(new):,}, so they cannot be paired by "
            "their order. Give both the same names for their cases."
        )
    in_order = np.arange(len(old))
    if by_order:
        return _checked(old, new, Match(in_order, in_order, "by their order in the tables, as you stated"))
    keys = {
        "by their names": [_names(each) for each in (old, new)],
        "by their images": [each.records["picture"] for each in (old, new)],
    }
    for how, sides in keys.items():
        first, second = (
            side.dropna().drop_duplicates(keep=False).rename("key").reset_index() for side in sides
        )
        if len(pairs := first.merge(second, on="key")) >= FEWEST_PATIENTS:
            return _checked(old, new, Match(pairs["index_x"].to_numpy(), pairs["index_y"].to_numpy(), how))
    if len(old) == len(new) and _labels_show_the_order(old, new):
        how = "by their order in the tables, since their names differ but their labels agree row for row"
        return Match(in_order, in_order, how)
    raise InputError(
        f"'{old.name}' and '{new.name}' have hardly any case in common: their cases have names such as "
        f"'{case_names(old.table).iloc[0]}' and '{case_names(new.table).iloc[0]}'. Both versions must have run on the "
        "same cases. If the tables list them in the same order under other names, say so. For different cases, use "
        "Subgroups."
    )


def _names(cases: Cases) -> pd.Series:
    """A row's number is no name."""
    names = (
        cases.table["case"].fillna(case_names(cases.table)) if "case" in cases.table else cases.table["file"]
    )
    return plain_key(names.mask(names.str.fullmatch(r"row \d+")))


def _labels_show_the_order(old: Cases, new: Cases) -> bool:
    for name in {*part_columns("label", old.table)} & {*part_columns("label", new.table)}:
        both = pd.concat([old.table[name], new.table[name]], ignore_index=True).astype("str")
        first, second = pd.factorize(tidied(both))[0].reshape(2, -1)
        if np.array_equal(first, second) and np.count_nonzero(np.diff(first)) >= _FEWEST_CHANGES:
            return True
    return False


def _checked(old: Cases, new: Cases, match: Match) -> Match:
    """Two exports may each number their own cases from 1."""
    sides = old.select(match.old), new.select(match.new)
    named = match.how == "by their names" and not any(each.records["patient_assumed"].any() for each in sides)
    for column in ("patient", "sex") if named else ("sex",):
        if not all(column in each.table for each in sides):
            continue
        first, second = (
            pd.Series(each.patient_keys())
            if column == "patient"
            else each.table[column].astype("str").str.casefold().str[0]
            for each in sides
        )
        if (differ := (first != second) & first.notna() & second.notna()).mean() > _MOST_MISFITS:
            raise InputError(
                f"Paired {match.how}, {count(int(differ.sum()), 'case')} of '{old.name}' and '{new.name}' differ in "
                f"their {column}, so they do not seem to be the same cases. Check the two tables."
            )
    return match
