"""Subgroup performance of image sets. Stores nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..images.columns import find_column, is_score
from ..images.groups import groups_of
from ..images.imageset import ImageSet
from ..impact.result import LOWER_IS_BETTER, METRIC_TITLES, GroupSize, Performance, SubgroupResult, Task
from ..impact.subgroups import estimates, with_details
from ..impact.task import answers_of, classes_of
from ..wording import count, listing, spoken
from .outputs import table_outputs

_MOST_GROUPS = 60
_NOT_RECORDED = "not recorded"

Groupings = Sequence[Sequence[str]]
"""Each is one column, or two to cross."""


def subgroup_performance(
    images: ImageSet,
    by: str | Sequence[str] | None = "sex",
    *,
    positive: str | Sequence[str] = (),
    positive_from: float | None = None,
    threshold: float | None = None,
    claimed: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """A row for each group and metric, with a 95% interval by patient. NaN means not estimable.

    Args:
        by: a column, two columns to cross, or None for the whole set.
        positive: the labels that count as positive, where that is not evident.
        positive_from: or the lowest grade that does.
        threshold: the operating point; by default 0.5.
        claimed: metric to claimed value, such as {"sensitivity": 0.85}.
    """
    groupings = [[by] if isinstance(by, str) else list(by)] if by else []
    task = Task([positive] if isinstance(positive, str) else list(positive), positive_from, threshold)
    [found] = analyse({"reference": images}, groupings, task, claimed or {}).sets
    frame = pd.DataFrame([asdict(estimate) for estimate in found.estimates])
    frame = frame.astype(dict.fromkeys(("estimate", "low", "high"), float))
    frame["overall"] = frame["metric"].map(frame[frame["attribute"] == ""].set_index("metric")["estimate"])
    return frame[(frame["attribute"] != "") == bool(by)].drop(columns="attribute").reset_index(drop=True)


def analyse(
    sets: Mapping[str, ImageSet], groupings: Groupings, task: Task, claimed: Mapping[str, float]
) -> SubgroupResult:
    """The first set must have labels and outputs. A second is judged as far as it has them."""
    check_claims(claimed)
    first = next(iter(sets.values()))
    performances, notes, description = [], [], ""
    standard: dict[str, float] = {}
    for role, images in sets.items():
        groups = dict(filter(None, (_grouped(images, first, columns) for columns in groupings)))
        performance = Performance(role, [size for item in groups.items() for size in _sizes(*item)])
        labelled = images.labelled
        if images is first and not labelled.any():
            raise InputError(f"'{images.name}' has no true labels. Map a column as the label, or add one.")
        part = images.select(labelled)
        outputs = table_outputs(part)
        if images is not first and not (labelled.any() and (outputs.files or not outputs.problem)):
            lacking = "model outputs" if labelled.any() else "labels"
            notes.append(f"'{images.name}' has no {lacking}, so only its mix of subgroups is shown.")
            performances.append(performance)
            continue
        if not labelled.all():
            notes.append(
                f"Performance on '{images.name}' rests on the {count(len(part), 'image')} of {len(images):,} that "
                "have a label. It stands for the rest only if these were chosen at random."
            )
        answers = answers_of(part.table["label"], outputs.required(), task)
        patient = pd.factorize(part.patient_keys())[0]
        found = estimates(
            answers,
            patient,
            {name: each[labelled].cat.remove_unused_categories() for name, each in groups.items()},
            claimed,
            standard,
        )
        # A second set is held to the first one's overall values, less their own uncertainty.
        standard = standard or {e.metric: e.low for e in found if not e.attribute and e.low is not None}
        classes = classes_of(part.table["label"], list(outputs.values.columns))
        performance = replace(performance, labelled=len(part), estimates=found)
        performances.append(with_details(performance, answers, patient, classes))
        description = description or answers.description
        task = replace(task, positive=list(answers.positive_classes)) if task.positive_from is None else task
    return SubgroupResult(description, performances, dict(claimed), notes)


def check_claims(claimed: Mapping[str, float]) -> None:
    claimable = [metric for metric in METRIC_TITLES if metric not in LOWER_IS_BETTER]
    for metric, value in claimed.items():
        if metric not in claimable or not 0 < value <= 1:
            raise InputError(
                f"A claim is one of {listing(claimable, most=9)} with a value from 0 to 1, not {metric} = {value:g}."
            )


def _grouped(images: ImageSet, first: ImageSet, columns: Sequence[str]) -> tuple[str, pd.Series] | None:
    """The grouping's title and each image's group, in the first set's bands. None if a column is missing."""
    names = [find_column(first.table, column) for column in columns]
    if refused := [name for name in names if name in ("file", "patient") or is_score(name)]:
        raise InputError(f"'{refused[0]}' is not an attribute to group by. Choose one such as sex or site.")
    if not all(name in images.table for name in names):
        return None
    parts = [groups_of(images.table[name], first.table[name]) for name in names]
    parts = [
        p.cat.add_categories([_NOT_RECORDED] * (_NOT_RECORDED not in p.cat.categories)).fillna(_NOT_RECORDED)
        for p in parts
    ]
    present, codes = np.unique(
        np.column_stack([part.cat.codes for part in parts]), axis=0, return_inverse=True
    )
    title = " and ".join(map(spoken, names))
    if len(present) > _MOST_GROUPS or (
        len(present) > 12 and images.table["patient"].groupby(codes).nunique().median() < 2
    ):
        raise InputError(
            f"Grouping '{images.name}' by {title} gives {len(present):,} groups, which are too many or too small "
            "to judge, and could identify patients. Choose a column with fewer values."
        )
    return title, pd.Series(
        pd.Categorical.from_codes(
            codes,
            [
                ", ".join(part.cat.categories[code] for part, code in zip(parts, group, strict=True))
                for group in present
            ],
        )
    )


def _sizes(attribute: str, groups: pd.Series) -> list[GroupSize]:
    counts = groups.value_counts(sort=False)
    return [GroupSize(attribute, str(group), int(n), float(n / len(groups))) for group, n in counts.items()]
