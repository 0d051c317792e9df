"""Subgroup performance of sets, with or without images. Stores nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import pandas as pd

from ...cases.cases import Cases
from ...cases.groups import MOST_GROUPS, group_counts, groupable_columns
from ...cases.judging.task import Names, task_of
from ...version import VERSION
from ...wording import spoken
from ..contract import Inputs
from .analysis import analyse
from .result import (
    SubgroupOptions,
    SubgroupResult,
    flat_claims,
)


def subgroup_performance(
    images: Cases,
    by: str | Sequence[str] | None = "sex",
    *,
    positive: Names = (),
    positive_from: float | None = None,
    threshold: float | Mapping[str, float] | None = None,
    claimed: Mapping[str, float | Mapping[str, float]] | None = None,
    negative: Names = (),
    unknown: Names = (),
    conditions: Names = (),
) -> pd.DataFrame:
    """A row for each group and metric, with a 95% interval by patient. NaN means not estimable.

    Shares get Wilson's interval at the effective sample size, and the AUC Newcombe's (2006).

    Args:
        by: a column, two columns to cross, or None for the whole set.
        positive: the labels that count as positive, where that is not evident.
        positive_from: or the lowest grade that does.
        threshold: the operating point; by default 0.5. For several conditions, it may map each to its own.
        claimed: metric to claimed value, such as {"sensitivity": 0.85}; or condition to such a mapping.
        negative: the labels that count as negative, where that is not evident.
        unknown: the labels that say nothing, besides the usual words for that.
        conditions: of a model that looks for several, those to judge; by default all. They get a column `condition`.

    >>> table = subgroup_performance(open_images("validation"), by="sex")
    >>> table.query("metric == 'sensitivity'")[["group", "estimate", "low", "high"]].round(2)
      group  estimate   low  high
    1     F       1.0  0.72  1.00
    9     M       0.5  0.24  0.76
    """
    groupings = [[by] if isinstance(by, str) else list(by)] if by else []
    task = task_of(positive, positive_from, threshold, negative, unknown, conditions)
    result = analyse({"reference": images}, groupings, task, flat_claims(claimed))
    frame = pd.DataFrame(
        [
            {"condition": name, **asdict(each)}
            for name, part in result.parts.items()
            for each in part.sets[0].estimates
        ]
    )
    frame = frame.astype(dict.fromkeys(("estimate", "low", "high", "compared_value"), float))
    whole = frame["estimate"].where(frame["attribute"] == "")
    frame["overall"] = whole.groupby([frame["condition"], frame["metric"]]).transform("first")
    unused = ["attribute", *([] if result.by_condition else ["condition"])]
    return frame[(frame["attribute"] != "") == bool(by)].drop(columns=unused).reset_index(drop=True)


def run(inputs: Inputs, options: SubgroupOptions) -> SubgroupResult:
    sets = dict(zip(inputs.sets, inputs.scored(*inputs.sets), strict=True))
    tables, groupings, gaps = [cases.by_case().table for cases in sets.values()], options.groupings, []
    if groupings is None:
        groupings = [[column] for column in groupable_columns(*tables)]
        gaps = [
            f"There are {number:,} groups by {spoken(name)}, too many to judge. Merge some, or name the subgroups."
            for name, number in group_counts(*tables).items()
            if number > MOST_GROUPS
        ]
    result = analyse(sets, groupings, options.task, options.claimed)
    return replace(
        result, gaps=[*result.gaps, *gaps], versions={"Shiftwatch": VERSION, **sets["reference"].model}
    )
