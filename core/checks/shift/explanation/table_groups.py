"""What the deployment table's own groups say, such as its sites and manufacturers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....stats.limits import FEWEST_PATIENTS
from ....stats.pairing import Pair
from ....stats.probes import group_names, patients_by_group
from ..result import Mix
from . import sentences
from .mix import counted_share, counting_unit

_MOST_GROUPS_A_COLUMN = 20
_RARE = 0.02
_MOST_NEWCOMERS = 5


class _Group(NamedTuple):
    column: str
    name: str
    inside: np.ndarray
    known: np.ndarray
    """The rows that have a value in the column."""


def _groups(pair: Pair) -> Iterator[_Group]:
    """Those with enough deployment patients to be named without pointing at one."""
    for column, values in pair.pooled.attributes.items():
        if 0 < values[pair.deployed].nunique() <= _MOST_GROUPS_A_COLUMN and not _is_measurement(values):
            names = group_names(values)
            patients = patients_by_group(names[pair.deployed], pair.patient[pair.deployed])
            for name in patients.index[patients >= FEWEST_PATIENTS]:
                yield _Group(str(column), name, names == name, values.notna().to_numpy())


def _is_measurement(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values.infer_objects()) and values.nunique() > _MOST_GROUPS_A_COLUMN


def _is_above(
    pair: Pair, values: np.ndarray, sides: tuple[np.ndarray, np.ndarray], counts: str, tries: int
) -> bool:
    """Whether the two intervals stay apart, at a level corrected for the number of groups tried."""
    first, second = (counted_share(pair, values, rows, counts, 1 - 0.05 / tries) for rows in sides)
    return bool(first.low > second.high)


def newcomers(pair: Pair) -> list[Mix]:
    """The groups that grew beyond chance from next to nothing, which no probe of the reference can learn."""
    groups, found = list(_groups(pair)), []
    units = {column: counting_unit(pair, column) for column in {group.column for group in groups}}
    for column, name, inside, known in groups:
        before, after, counts = known & ~pair.deployed, known & pair.deployed, units[column]
        usual = counted_share(pair, inside, before, counts).estimate
        if usual < _RARE and _is_above(pair, inside, (after, before), counts, len(groups)):
            now, low, high, _ = map(float, counted_share(pair, inside, after, counts))
            found.append(Mix(column, name, "counted", float(usual), now, low=low, high=high, counts=counts))
    return sorted(found, key=lambda mix: -(mix.deployment or 0))[:_MOST_NEWCOMERS]


def concentration(pair: Pair, affected: np.ndarray, *, by_label: bool = True) -> str:
    """A sentence on the one group whose deployment images are affected far more often than the others, if any."""
    splits = [
        (group, group.inside & pair.deployed, group.known & ~group.inside & pair.deployed)
        for group in _groups(pair)
        if by_label or not group.column.startswith("label")
    ]

    def explained(split: tuple[_Group, np.ndarray, np.ndarray]) -> float:
        """The correlation with being affected, up to a factor that all groups share."""
        _, rows, others = split
        sizes = pair.weight @ rows, pair.weight @ others
        if min(sizes) < FEWEST_PATIENTS:
            return 0
        gap = pair.weight @ (affected & rows) / sizes[0] - pair.weight @ (affected & others) / sizes[1]
        return float(gap * np.sqrt(sizes[0] * sizes[1] / sum(sizes)))

    if not (splits := [split for split in splits if split[2].any()]):
        return ""
    group, rows, others = max(splits, key=explained)
    shares = float(affected[rows].mean()), float(affected[others].mean())
    if shares[0] >= 2 * shares[1] and _is_above(pair, affected, (rows, others), "images", len(splits)):
        return sentences.about_concentration(group.column, group.name, shares, pair.pooled.unit)
    return ""
