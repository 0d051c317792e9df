"""Compare two versions of a device on the cases that both have seen. Stores nothing."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ...cases.cases import Cases
from ...cases.groups import groupable_columns
from ...cases.image_set import ImageSet
from ...cases.judging.task import Names, task_of
from ...errors import InputError
from ..subgroups.grouping import first_with, grouped, grouping_title
from .differences import compared
from .pairs import shared_cases
from .report import rows
from .result import VersionOptions, VersionResult


def compare_versions(
    old: Cases,
    new: Cases,
    *,
    threshold: float | Mapping[str, float] | None = None,
    margin: float = 0.05,
    new_threshold: float | None = None,
    by: Sequence[str] | str | None = None,
    by_order: bool = False,
    positive: Names = (),
    positive_from: float | None = None,
    negative: Names = (),
    unknown: Names = (),
    conditions: Names = (),
) -> pd.DataFrame:
    """The new version less the old, on the same cases, with 95% intervals by patient. NaN means not estimable.

    The verdict is "none" where the new version is shown to be at most `margin` worse (non-inferior), "alarm" where it
    is shown to be more than that worse, and otherwise "unknown". The flagged share has none. `attrs` has the
    `notes`, and for each condition its `same_share_threshold`.

    Args:
        threshold: the operating point of both versions, unless `new_threshold` is given.
        by: the columns whose groups get rows of their own; by default all attributes.
        by_order: whether the tables list the same cases in the same order, under other names.
        positive, positive_from, negative, unknown, conditions: as for `subgroup_performance`.

    >>> cases = open_images("validation")
    >>> table = compare_versions(cases, cases, threshold=0.5, new_threshold=0.3, by=[])
    >>> table["metric"].tolist()
    ['sensitivity', 'specificity', 'auc', 'flagged']
    """
    task = task_of(positive, positive_from, threshold, negative, unknown, conditions)
    groupings = None if by is None else [[name] for name in ([by] if isinstance(by, str) else by)]
    result = compare(old, new, VersionOptions(task, new_threshold, margin, groupings, by_order=by_order))
    frame = pd.DataFrame(rows(result)).astype(
        dict.fromkeys(("old", "new", "difference", "low", "high"), float)
    )
    parts = result.conditions
    frame.attrs = {
        "notes": [
            result.pairing,
            *dict.fromkeys(note for part in parts.values() for note in (*part.gaps, *part.notes)),
        ],
        "same_share_threshold": {name: part.same_share_threshold for name, part in parts.items()},
    }
    return frame


def compare(old: Cases, new: Cases, options: VersionOptions) -> VersionResult:
    if not 0 <= options.margin < 0.5:
        raise InputError(
            f"The margin is a share under 0.5, such as 0.05 for 5 points, not {options.margin:g}."
        )
    shared = shared_cases(old, new, options)
    sides, groups = [shared.old, shared.new], {}
    usual = [[name] for name in groupable_columns(shared.old.table, shared.new.table) if name != "version"]
    for columns in usual if options.groupings is None else options.groupings:
        owner = first_with(sides, columns)
        groups[grouping_title(owner, columns)] = grouped(owner, owner, columns)
    present = {title: each for title, each in groups.items() if each is not None}
    conditions = {
        name: compared(pairs, present, options.margin, options.alpha, len(shared.conditions))
        for name, pairs in shared.conditions.items()
    }
    return VersionResult(
        conditions, options.margin, shared.new.unit, shared.pairing, isinstance(new, ImageSet)
    )
