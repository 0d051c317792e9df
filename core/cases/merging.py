"""Several rows of one image or one case become one: boxes, readers, conditions, or the images of an exam."""

from collections import defaultdict
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ..wording import class_key, count
from .columns import is_score, part_columns, score_columns
from .label_words import conditions_in, is_grade, is_yes_or_no, says_negative, says_nothing
from .scores import add_up

Combine = Literal["highest", "mean"]
MIXED = "mixed"
"""An attribute on which the rows differ, such as the view of an exam with two."""


class Merged(NamedTuple):
    table: pd.DataFrame
    """A row for each key, in the order of their first rows."""
    first_rows: np.ndarray
    """Their positions."""
    differing: dict[str, np.ndarray]
    """By column, a mask of the keys whose rows differed."""


def merged(rows: pd.DataFrame, keys: pd.Series | np.ndarray, combine: Combine = "highest") -> Merged:
    """Blanks are missing values here. Any positive label or result makes the whole positive."""
    codes = pd.factorize(keys)[0]
    first_rows = np.unique(codes, return_index=True)[1]
    if len(first_rows) == len(rows):
        return Merged(rows.reset_index(drop=True), first_rows, {})
    rows = rows.reset_index(drop=True)
    groups = rows.groupby(codes)
    table, differing = groups.first(), {}
    for name in rows:
        if not (differs := (groups[name].nunique() > 1).to_numpy()).any():
            continue
        differing[name] = differs
        if name in (*part_columns("label", rows), *part_columns("result", rows)):
            table[name] = table[name].mask(
                differs, _gravest(rows[name][differs[codes]], codes[differs[codes]])
            )
        elif name == "date":
            table[name] = groups[name].min()
        elif not is_score(name):
            numbers = pd.to_numeric(rows[name].dropna().head(100), errors="coerce").notna().all()
            table[name] = table[name].mask(differs, None if numbers else MIXED)
    if scores := score_columns(rows):
        table[scores] = _combined(rows[scores], codes, combine).to_numpy()
    return Merged(table, first_rows, differing)


def _combined(scores: pd.DataFrame, codes: np.ndarray, combine: Combine) -> pd.DataFrame:
    groups = scores.groupby(codes)
    negative = [name for name in scores if says_negative(name.removeprefix("score_"))]
    if combine == "mean":
        return groups.mean()
    if len(scores.columns) == 1:
        return groups.min() if negative else groups.max()
    if not add_up(scores.to_numpy()):
        return groups.max()
    # The chances of classes must stay together, so the least normal image speaks for the case.
    return (
        scores.loc[scores[negative[0]].fillna(np.inf).groupby(codes).idxmin()] if negative else groups.mean()
    )


def _gravest(values: pd.Series, codes: np.ndarray) -> pd.Series:
    """For each code: its highest grade, or all the conditions that its rows name."""
    said = pd.DataFrame({"code": codes, "value": values.to_numpy()}).dropna().drop_duplicates()
    if pd.api.types.is_numeric_dtype(values):
        # Where -1 means "uncertain", it outweighs a no but not a yes.
        weights = said["value"].astype(float).replace(-1, 0.5)
        return (
            said["value"][weights.groupby(said["code"]).idxmax()]
            .set_axis(np.unique(said["code"]))
            .astype(values.dtype)
        )
    written: defaultdict[int, list[str]] = defaultdict(list)
    for code, value in zip(said["code"].tolist(), said["value"].tolist(), strict=True):
        written[code].append(value)
    gravest = cache(_gravest_of)
    return pd.Series(
        {code: gravest(tuple(sorted(each))) for code, each in written.items()}, dtype=values.dtype
    )


def _gravest_of(values: tuple[str, ...]) -> str:
    keys = {value: class_key(value) for value in values}
    if all(map(is_grade, keys.values())):
        return max(values, key=lambda value: 0.5 if keys[value] == "-1" else int(keys[value]))
    known = [value for value in values if not says_nothing(keys[value], keys.values())] or list(values)
    found = [value for value in known if not says_negative(keys[value])] or known[:1]
    if positive := [value for value in found if is_yes_or_no(keys[value])]:
        return positive[0]
    return "|".join(dict.fromkeys(part for parts in conditions_in(found).values() for part in parts))


def rule_in_words(found: Merged, rows: int, unit: str, combine: Combine) -> list[str]:
    """What merging did. It names no case, so it may be recorded."""
    if rows == len(found.table):
        return []
    columns = list(found.table)
    said = [f"{count(rows, 'row')} describe {count(len(found.table), unit)}, and were merged."]
    if any(map(is_score, found.differing)):
        said.append(f"The {combine} score stands for each.")
    for part in ("label", "result"):
        if differing := [
            found.differing[name] for name in part_columns(part, columns) if name in found.differing
        ]:
            said.append(
                f"Where {part}s differ, for {int(np.any(differing, axis=0).sum()):,}, any positive one counts, or "
                "the highest grade."
            )
    return [" ".join(said)]
