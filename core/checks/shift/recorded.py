"""Which columns of the tables count in a shift test."""

import re
from collections.abc import Sequence

import pandas as pd

from ...cases.columns import attribute_columns, find_column
from ...cases.groups import is_identifying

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


def columns_in_all(tables: Sequence[pd.DataFrame]) -> list[str]:
    """The attributes that the first table and any later one record, and that name nobody."""
    first, *later = tables
    return [
        name
        for name in attribute_columns(first)
        if first[name].notna().any()
        and any(name in table and table[name].notna().any() for table in later)
        and not is_identifying(first, name)
    ]


def counted_columns(tables: Sequence[pd.DataFrame], chosen: Sequence[str] | None) -> tuple[str, ...]:
    shared = columns_in_all(tables)
    if chosen is None:
        return tuple(filter(counts_by_default, shared))
    return tuple(name for name in (find_column(tables[0], each) for each in chosen) if name in shared)
