"""Which columns of the tables count in a shift test."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from ...cases.cases import Cases
from ...cases.columns import attribute_columns, column_in, find_column
from ...cases.groups import is_identifying
from ...wording import listing, spoken

_ABOUT_PATIENT_OR_ACQUISITION = re.compile(
    r"(patient_|scanner_|device_|camera_)?(sex|age|age_group|age_band|ethnicity|race|site|hospital|clinic|centre|center"
    r"|institution|device|scanner|camera|manufacturer|vendor|model|modality|view|projection|laterality|eye)(_name|_id|_type)?"
)
_BOOKKEEPING = re.compile(
    r"(.*_)?(split|fold|batch|set|subset|dataset|partition|export|index|row|date|time|day|week|month|year|folder)(_(id|no|number|name))?"
)


def counts_by_default(column: str) -> bool:
    """A list of what does count: a column that differs between sets by design would otherwise always alarm."""
    return bool(_ABOUT_PATIENT_OR_ACQUISITION.fullmatch(column))


def is_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(column))


def columns_in_all(tables: Sequence[pd.DataFrame], wanted: Callable[[str], bool] = bool) -> list[str]:
    """The attributes that the first table and any later one record, and that name nobody."""
    first, *later = tables
    return [
        name
        for name in filter(wanted, attribute_columns(first))
        if first[name].notna().any()
        and any(name in table and table[name].notna().any() for table in later)
        and not is_identifying(first, name)
        and not (name == "sex" and coded_differently(tables))
    ]


def coded_differently(tables: Sequence[pd.DataFrame]) -> bool:
    """As F and M in one table, and 1 and 2 in another. Which number is which cannot be told."""
    return (
        len(
            {
                table["sex"].dropna().head(99).isin(["F", "M"]).any()
                for table in tables
                if "sex" in table and table["sex"].notna().any()
            }
        )
        > 1
    )


def uncompared_columns(tables: Sequence[pd.DataFrame], counted: Sequence[str]) -> list[str]:
    """A note on those that would count, if both sides recorded them alike."""
    own = {name for table in tables for name in filter(counts_by_default, table) if table[name].notna().any()}
    left = sorted(own - set(counted))
    return (
        [
            f"Not compared, as the sets do not both record them in the same way: {listing(map(spoken, left), most=9)}."
        ]
        if left
        else []
    )


def with_one_name_for_sites[Set: Cases](sets: Sequence[Set]) -> list[Set]:
    """One table may say Site and another Hospital."""
    names = [column_in(each.table, "site") for each in sets]
    if len(set(names) - {None}) < 2:
        return list(sets)
    return [
        replace(each, table=each.table.rename(columns={name: "site"}))
        for each, name in zip(sets, names, strict=True)
    ]


def counted_columns(tables: Sequence[pd.DataFrame], chosen: Sequence[str] | None) -> tuple[str, ...]:
    if chosen is None:
        return tuple(columns_in_all(tables, counts_by_default))
    shared = columns_in_all(tables)
    return tuple(name for name in (find_column(tables[0], each) for each in chosen) if name in shared)
