"""Subgroup performance of image sets. Stores nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import pandas as pd

from ...cases.cases import Cases
from ...cases.columns import score_columns
from ...cases.groups import MOST_GROUPS, group_counts, groupable_columns
from ...cases.judging.answers import Answers
from ...cases.judging.recording import description_of, judged, recorded_values
from ...cases.judging.task import Names, Task, task_of
from ...errors import InputError
from ...version import VERSION
from ...wording import count, spoken
from ..contract import Inputs
from .grouping import first_with, grouped, grouping_title
from .metrics import Part, with_details
from .result import (
    METRIC_TITLES,
    GroupSize,
    Performance,
    SubgroupOptions,
    SubgroupResult,
    check_claims,
)
from .shortfalls import MARGIN, Labelled, beats_guessing, estimates, labelled_shares, labelling_skew

Groupings = Sequence[Sequence[str]]
"""Each is one column, or two to cross."""


def subgroup_performance(
    images: Cases,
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

    Shares get Wilson's interval at the effective sample size, and the AUC Newcombe's (2006).

    Args:
        by: a column, two columns to cross, or None for the whole set.
        positive: the labels that count as positive, where that is not evident.
        positive_from: or the lowest grade that does.
        threshold: the operating point; by default 0.5.
        claimed: metric to claimed value, such as {"sensitivity": 0.85}.
        negative: the labels that count as negative, where that is not evident.
        unknown: the labels that say nothing, besides the usual words for that.

    >>> table = subgroup_performance(open_images("validation"), by="sex")
    >>> table.query("metric == 'sensitivity'")[["group", "estimate", "low", "high"]].round(2)
      group  estimate   low  high
    1     F       1.0  0.72  1.00
    9     M       0.5  0.24  0.76
    """
    groupings = [[by] if isinstance(by, str) else list(by)] if by else []
    task = task_of(positive, positive_from, threshold, negative, unknown)
    [found] = analyse({"reference": images}, groupings, task, claimed or {}).sets
    frame = pd.DataFrame([asdict(estimate) for estimate in found.estimates])
    frame = frame.astype(dict.fromkeys(("estimate", "low", "high", "compared_value"), float))
    frame["overall"] = frame["metric"].map(frame[frame["attribute"] == ""].set_index("metric")["estimate"])
    return frame[(frame["attribute"] != "") == bool(by)].drop(columns="attribute").reset_index(drop=True)


def run(inputs: Inputs, options: SubgroupOptions) -> SubgroupResult:
    sets = dict(zip(inputs.sets, inputs.scored(*inputs.sets), strict=True))
    tables, groupings, gaps = [cases.table for cases in sets.values()], options.groupings, []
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


def analyse(
    sets: Mapping[str, Cases],
    groupings: Groupings,
    task: Task,
    claimed: Mapping[str, float],
    labelled_like: Cases | None = None,
) -> SubgroupResult:
    """The first set must have labels and outputs. A second is judged as far as it has them.

    Labels are read beside those of `labelled_like`; by default, of the first set.
    """
    check_claims(claimed)
    first = next(iter(sets.values()))
    performances, labelled, notes, gaps = (
        dict[str, Performance](),
        dict[str, Labelled](),
        list[str](),
        list[str](),
    )
    defined = [(first_with(list(sets.values()), columns), columns) for columns in groupings]
    for role, cases in sets.items():
        found = {grouping_title(like, columns): grouped(cases, like, columns) for like, columns in defined}
        groups = {title: each for title, each in found.items() if each is not None}
        lacking = [f"The {role} set has no column for {title}." for title in found if title not in groups]
        (notes if cases is first else gaps).extend(lacking)
        if cases is not first and _mostly_repeats(cases, first):
            gaps.append(f"Most images of the {role} set are also in the reference, with the same scores.")
        performances[role] = Performance(role, [size for item in groups.items() for size in _sizes(*item)])
        answers = judged(cases, task, labelled_like or (None if cases is first else first))
        if not isinstance(answers, Answers):
            if cases is first:
                raise InputError(f"'{cases.name}' has no {answers}. Map a column of its table, or add one.")
            gaps.append(f"The {role} set has no {answers}, so the model's performance there is unknown.")
            continue
        whole = Part.whole(answers, pd.factorize(cases.select(answers.rows).patient_keys())[0])
        labelled[role] = Labelled(whole, {title: each.iloc[answers.rows] for title, each in groups.items()})
        if labelling_skew(whole):
            gaps.append(_skew_sentence(role, answers))
        elif len(answers.rows) < len(cases):
            notes.append(
                f"Performance on the {role} set rests on the {count(len(answers.rows), 'image')} of "
                f"{len(cases):,} that have a label. It stands for the rest only if these were chosen at random."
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


def _mostly_repeats(cases: Cases, first: Cases) -> bool:
    """Equal images with other scores are a fair comparison, of two versions of a model."""
    if "picture" not in cases.records or "picture" not in first.records:
        return False
    own, usual = (
        each.table[score_columns(each.table)].join(each.records["picture"]) for each in (cases, first)
    )
    return len(own.merge(usual.drop_duplicates())) > len(own) / 2


def _skew_sentence(role: str, answers: Answers) -> str:
    flagged, others = labelled_shares(answers) or (0, 0)
    return (
        f"In the {role} set, {flagged:.0%} of the images that the model flags have a label, against {others:.0%} of "
        "the others. That distorts sensitivity and specificity. Label a random sample."
    )


def _sizes(attribute: str, groups: pd.Series) -> list[GroupSize]:
    counts = groups.value_counts(sort=False)
    return [GroupSize(attribute, str(group), int(n), float(n / len(groups))) for group, n in counts.items()]
