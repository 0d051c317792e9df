"""Subgroup performance of image sets. Stores nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..images.columns import find_column, is_score
from ..images.groups import groups_of, is_identifying
from ..images.imageset import ImageSet
from ..impact.result import LOWER_IS_BETTER, METRIC_TITLES, GroupSize, Performance, SubgroupResult, Task
from ..impact.shortfalls import MARGIN, Labelled, beats_guessing, estimates, labelled_shares, labelling_skew
from ..impact.subgroups import Part, with_details
from ..impact.task import Answers
from ..privacy import WITHHELD
from ..wording import count, listing, spoken
from .judging import Names, description_of, judged, recorded_values, task_of

_MOST_GROUPS = 60
_NOT_RECORDED = "not recorded"

Groupings = Sequence[Sequence[str]]
"""Each is one column, or two to cross."""


def subgroup_performance(
    images: ImageSet,
    by: str | Sequence[str] | None = "sex",
    *,
    positive: Names = (),
    positive_from: float | None = None,
    threshold: float | None = None,
    claimed: Mapping[str, float] | None = None,
    negative: Names = (),
    unknown: Names = (),
) -> pd.DataFrame:
    """A row for each group and metric, with a 95% interval by patient. NaN means not estimable.

    Args:
        by: a column, two columns to cross, or None for the whole set.
        positive: the labels that count as positive, where that is not evident.
        positive_from: or the lowest grade that does.
        threshold: the operating point; by default 0.5.
        claimed: metric to claimed value, such as {"sensitivity": 0.85}.
        negative: the labels that count as negative, where that is not evident.
        unknown: the labels that say nothing, besides the usual words for that.
    """
    groupings = [[by] if isinstance(by, str) else list(by)] if by else []
    task = task_of(positive, positive_from, threshold, negative, unknown)
    [found] = analyse({"reference": images}, groupings, task, claimed or {}).sets
    frame = pd.DataFrame([asdict(estimate) for estimate in found.estimates])
    frame = frame.astype(dict.fromkeys(("estimate", "low", "high", "compared_value"), float))
    frame["overall"] = frame["metric"].map(frame[frame["attribute"] == ""].set_index("metric")["estimate"])
    return frame[(frame["attribute"] != "") == bool(by)].drop(columns="attribute").reset_index(drop=True)


def analyse(
    sets: Mapping[str, ImageSet],
    groupings: Groupings,
    task: Task,
    claimed: Mapping[str, float],
    labelled_like: ImageSet | None = None,
) -> SubgroupResult:
    """The first set must have labels and outputs. A second is judged as far as it has them.

    Labels are read beside those of `labelled_like`; by default, of the first set.
    """
    check_claims(claimed)
    first = next(iter(sets.values()))
    performances, labelled, notes, gaps = dict[str, Performance](), dict[str, Labelled](), [], []
    for role, images in sets.items():
        found = {_title(first, columns): _grouped(images, first, columns) for columns in groupings}
        groups = {title: each for title, each in found.items() if each is not None}
        gaps += [f"The {role} set has no column for {title}." for title in found if title not in groups]
        performances[role] = Performance(role, [size for item in groups.items() for size in _sizes(*item)])
        answers = judged(images, task, labelled_like or (None if images is first else first))
        if not isinstance(answers, Answers):
            if images is first:
                raise InputError(f"'{images.name}' has no {answers}. Map a column of its table, or add one.")
            gaps.append(f"The {role} set has no {answers}, so the model's performance there is unknown.")
            continue
        whole = Part.whole(answers, pd.factorize(images.select(answers.rows).patient_keys())[0])
        labelled[role] = Labelled(whole, {title: each.iloc[answers.rows] for title, each in groups.items()})
        if labelling_skew(whole):
            gaps.append(_skew_sentence(role, answers))
        elif len(answers.rows) < len(images):
            notes.append(
                f"Performance on the {role} set rests on the {count(len(answers.rows), 'image')} of "
                f"{len(images):,} that have a label. It stands for the rest only if these were chosen at random."
            )
    for (role, each), values in zip(
        labelled.items(), estimates(list(labelled.values()), claimed), strict=True
    ):
        performance = replace(
            performances[role],
            labelled=len(each.whole.patient),
            estimates=values,
            labels=recorded_values(sets[role], each.whole.answers),
            beats_guessing=beats_guessing(each.whole),
        )
        performances[role] = with_details(performance, each.whole)
    leading = next(iter(labelled.values())).whole
    gaps += [
        f"The claimed {METRIC_TITLES[name].lower()} cannot be measured with these labels and outputs."
        for name in claimed
        if name not in leading.metrics
    ]
    description = description_of(first, leading.answers)
    return SubgroupResult(
        description, list(performances.values()), dict(claimed), notes, gaps=gaps, margin=MARGIN
    )


def _skew_sentence(role: str, answers: Answers) -> str:
    flagged, others = labelled_shares(answers) or (0, 0)
    return (
        f"In the {role} set, {flagged:.0%} of the images that the model flags have a label, against {others:.0%} of "
        "the others. That distorts sensitivity and specificity. Label a random sample."
    )


def check_claims(claimed: Mapping[str, float]) -> None:
    claimable = [metric for metric in METRIC_TITLES if metric not in LOWER_IS_BETTER]
    for metric, value in claimed.items():
        if metric not in claimable or not 0 < value <= 1:
            raise InputError(
                f"A claim is one of {listing(claimable, most=9)} with a value from 0 to 1, not {metric} = {value:g}."
            )


def groupable(images: ImageSet, column: str) -> str:
    """The column's name in the table, if its groups may be printed."""
    name = find_column(images.table, column)
    if name in ("file", "patient") or is_score(name):
        raise InputError(f"'{name}' is not an attribute to group by. Choose one such as sex or site.")
    if is_identifying(images.table, name):
        raise InputError(
            f"Most values of '{spoken(name)}' belong to very few patients, so its groups could identify patients. "
            "Choose a column such as sex or site."
        )
    return name


def _title(first: ImageSet, columns: Sequence[str]) -> str:
    return " and ".join(spoken(find_column(first.table, column)) for column in columns)


def _grouped(images: ImageSet, first: ImageSet, columns: Sequence[str]) -> pd.Series | None:
    """Each image's group, in the first set's bands. None if a column is missing."""
    names = [groupable(first, column) for column in columns]
    if not all(name in images.table for name in names):
        return None
    parts = [_named_groups(images, first, name) for name in names]
    present, codes = np.unique(
        np.column_stack([part.cat.codes for part in parts]), axis=0, return_inverse=True
    )
    if len(present) > _MOST_GROUPS or (
        len(present) > 12 and images.table["patient"].groupby(codes).nunique().median() < 2
    ):
        raise InputError(
            f"Grouping '{images.name}' by {_title(first, columns)} gives {len(present):,} groups, which are too "
            "many or too small to judge, and could identify patients. Choose a column with fewer values."
        )
    titles = [
        ", ".join(part.cat.categories[code] for part, code in zip(parts, group, strict=True))
        for group in present
    ]
    return pd.Series(pd.Categorical.from_codes(codes, titles))


def _named_groups(images: ImageSet, first: ImageSet, column: str) -> pd.Series:
    groups = groups_of(images.table[column], first.table[column])
    groups = groups.cat.add_categories(
        [n for n in (WITHHELD, _NOT_RECORDED) if n not in groups.cat.categories]
    )
    return groups.mask(images.is_private(column), WITHHELD).fillna(_NOT_RECORDED)


def _sizes(attribute: str, groups: pd.Series) -> list[GroupSize]:
    counts = groups.value_counts(sort=False)
    return [GroupSize(attribute, str(group), int(n), float(n / len(groups))) for group, n in counts.items()]
