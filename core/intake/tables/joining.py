"""Several tables as one: stacked if they have the same columns, and otherwise joined on a key that they share."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import pandas as pd

from ...cases.columns import IDENTIFIERS, spelled_role
from ...cases.limits import TABLE_CELLS
from ...errors import InputError
from ...wording import PADDED_NUMBER, class_key, column_name
from .matching import EXTENSION

Named = tuple[str, pd.DataFrame]
_KEYS = ("file", "case", "", "patient")
"""The parts that can be a key, the most exact first. "" is any other column that both tables have."""


def joined_tables(tables: Sequence[Named]) -> Named:
    """Every row of each is kept. Several tables are numbered anew, as one sheet would be."""
    alike = defaultdict(list)
    for name, cells in tables:
        alike[frozenset(map(class_key, cells))].append((name, cells))
    (name, cells), *waiting = sorted(map(_stacked, alike.values()), key=lambda table: -len(table[1]))
    while waiting:
        keyed = ((number, _shared_key(cells, other)) for number, (_, other) in enumerate(waiting))
        number, key = next(((number, key) for number, key in keyed if key), (0, None))
        other_name, other = waiting.pop(number)
        if key is None:
            raise InputError(
                f"There are several tables, and {name} and {other_name} share no column of files, cases or patients "
                "with the same values. Say which one to use, or give both such a column."
            )
        cells, name = _joined((name, cells), (other_name, other), *key), f"{name} + {other_name}"
    return name, cells if len(tables) == 1 else cells.set_axis(pd.RangeIndex(2, len(cells) + 2))


def _stacked(tables: list[Named]) -> Named:
    (name, first), *others = tables
    headers = {class_key(header): header for header in first}
    for other_name, other in others:
        key = _shared_key(first, other)
        if key and spelled_role(key[0]) in ("file", "case") and not first.equals(other):
            raise InputError(
                f"There are several tables, and {name} and {other_name} have the same columns for the same cases. "
                "Say which one to use, or keep only it."
            )
    parts = [cells.rename(columns=lambda header: headers[class_key(header)]) for _, cells in tables]
    return " + ".join(name for name, _ in tables), pd.concat(parts) if others else first


def plain_key(cells: pd.Series) -> pd.Series:
    """An ID as it stands in any table: in either case, without an extension, and without the zeros that Excel drops."""
    return (
        cells.str.lower()
        .str.replace(EXTENSION.pattern, "", regex=True)
        .str.replace(PADDED_NUMBER, r"\1", regex=True)
    )


def _shared_key(left: pd.DataFrame, right: pd.DataFrame) -> tuple[str, str] | None:
    for role in _KEYS:
        for own, other in product(left, right):
            if role:
                fits = spelled_role(own) == spelled_role(other) == role
            else:
                fits = column_name(own) == column_name(other) and not spelled_role(own)
                # As for `id` beside `image`.
                fits |= {
                    spelled_role(own) or column_name(own),
                    spelled_role(other) or column_name(other),
                } in ({"id", "file"}, {"id", "case"}, {"file", "case"})
            if not fits:
                continue
            first, second = (
                pd.Index(plain_key(each[each != ""]).unique()) for each in (left[own], right[other])
            )
            # An attribute such as sex is shared too, but does not tell rows apart.
            varied = len(first) > 3 and min(len(first) / len(left), len(second) / len(right)) > 0.05
            is_id = left[own].is_unique or right[other].is_unique or column_name(own).endswith("id")
            if (role or (varied and is_id)) and first.isin(second).sum() > min(len(first), len(second)) / 2:
                return own, other
    return None


def _with_visits(left: Named, right: Named, keys: list[pd.Series]) -> list[pd.Series]:
    """Where a patient has several rows in both tables, only their dates can tell which belong together."""
    if not set.intersection(*(set(key[key.duplicated() & (key != "")]) for key in keys)):
        return keys
    dates = [next((cells[h] for h in cells if spelled_role(h) == "date"), None) for _, cells in (left, right)]
    if dates[0] is None or dates[1] is None or not dates[0].isin(dates[1]).any():
        raise InputError(
            f"{left[0]} and {right[0]} share only the patient, and patients have several rows in both. Give both a "
            "column of cases, or of dates that are written alike."
        )
    return [(key + " " + days).mask(key == "", "") for key, days in zip(keys, dates, strict=True)]


def _joined(left: Named, right: Named, own: str, other: str) -> pd.DataFrame:
    (left_name, first), (right_name, second) = left, right
    keys = [plain_key(cells[header]) for cells, header in ((first, own), (second, other))]
    if spelled_role(own) == "patient":
        keys = _with_visits(left, right, keys)
    # A row without a key belongs to no row of the other table.
    keys = [key.mask(key == "", f"\n{side}") for side, key in enumerate(keys)]
    rows = (keys[0].value_counts() * keys[1].value_counts()).sum()
    if rows * (first.shape[1] + second.shape[1]) > TABLE_CELLS:
        raise InputError(
            f"Joining {left_name} and {right_name} by '{own}' gives {rows:,.0f} rows. Give both a column of cases."
        )
    places = [
        pd.DataFrame({"key": key.to_numpy(), side: range(len(key))})
        for side, key in zip("ab", keys, strict=True)
    ]
    pairs = places[0].merge(places[1], how="outer", on="key").sort_values(["a", "b"])
    table, extra = (
        cells.reset_index(drop=True).reindex(pairs[side]).fillna("").reset_index(drop=True)
        for cells, side in ((first, "a"), (second, "b"))
    )
    same = {
        spelled_role(header) or class_key(header): header
        for header in first
        if spelled_role(header) in ("", *IDENTIFIERS)
    }
    same |= {class_key(header): header for header in first}
    for header in second:
        twin = own if header == other else same.get(class_key(header)) or same.get(spelled_role(header))
        if twin is None:
            table[header] = extra[header]
            continue
        both = (table[twin] != "") & (extra[header] != "")
        if (plain_key(table[twin][both]) != plain_key(extra[header][both])).any():
            if class_key(twin) != class_key(header):
                table[header] = extra[header]
                continue
            raise InputError(
                f"{left_name} and {right_name} both have a column '{header}', and they disagree. Rename or remove one."
            )
        table[twin] = table[twin].mask(table[twin] == "", extra[header])
    return table
