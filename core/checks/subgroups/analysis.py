"""From sets to the result of a subgroup analysis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ... import progress
from ...cases.cases import Cases
from ...cases.columns import score_columns
from ...cases.judging.answers import Answers
from ...cases.judging.conditions import chosen_conditions, conditions_of, for_condition
from ...cases.judging.recording import description_of, judged, recorded_values
from ...cases.judging.task import Task
from ...cases.outputs import table_rows
from ...errors import InputError
from ...wording import class_key, count, spoken
from .grouping import first_with, grouped, grouping_title
from .labelling import MOST_WITHOUT_RESULT, labelled_shares, places_of
from .metrics import Part, with_details
from .result import METRIC_TITLES, GroupSize, Performance, SubgroupResult, check_claims, claims_for
from .shortfalls import MARGIN, Labelled, beats_guessing, estimates

Groupings = Sequence[Sequence[str]]
"""Each is one column, or two to cross."""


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
    sets = {role: cases.by_case() for role, cases in sets.items()}
    first = next(iter(sets.values()))
    like = first if labelled_like is None else labelled_like.by_case()
    defined = [(first_with(list(sets.values()), columns), columns) for columns in groupings]
    groups = {
        role: {grouping_title(model, columns): grouped(cases, model, columns) for model, columns in defined}
        for role, cases in sets.items()
    }
    conditions = chosen_conditions(
        like, task, [class_key(name.rpartition(":")[0]) for name in claimed if ":" in name]
    )
    if not conditions:
        return _of_one_answer(sets, groups, task, claimed, labelled_like and like)
    known, found, gaps = conditions_of(like), {}, []
    for done, condition in enumerate(conditions):
        progress.report("Judging each condition", done, len(conditions))
        usual, own_task = for_condition(like, condition, task, known)
        own = {role: for_condition(cases, condition, task, known)[0] for role, cases in sets.items()}
        try:
            found[condition] = _of_one_answer(
                own,
                groups,
                own_task,
                claims_for(condition, claimed),
                labelled_like and usual,
                len(conditions),
            )
        except _NothingToJudgeError:
            if len(conditions) == 1 or (done == len(conditions) - 1 and not found):
                raise
            gaps.append(f"No case has both a label and a result for {spoken(condition)}.")
    return SubgroupResult(
        "", [], dict(claimed), gaps=gaps, margin=MARGIN, unit=first.unit, by_condition=found
    )


class _NothingToJudgeError(InputError):
    """The first set lacks labels or results."""


def _of_one_answer(
    sets: Mapping[str, Cases],
    groups: Mapping[str, Mapping[str, pd.Series | None]],
    task: Task,
    claimed: Mapping[str, float],
    labelled_like: Cases | None,
    conditions: int = 1,
) -> SubgroupResult:
    first = next(iter(sets.values()))
    performances, labelled = dict[str, Performance](), dict[str, Labelled]()
    notes, gaps = list[str](), list[str]()
    for role, cases in sets.items():
        present = {title: each for title, each in groups[role].items() if each is not None}
        lacking = [
            f"The {role} set has no column for {title}." for title in groups[role] if title not in present
        ]
        (notes if cases is first else gaps).extend(lacking)
        notes += [f"In the {role} set: {rule}" for rule in cases.merging]
        if cases is not first and _mostly_repeats(cases, first):
            gaps.append(
                f"Most {cases.unit}s of the {role} set are also in the reference, with the same scores."
            )
        performances[role] = Performance(role, [size for item in present.items() for size in _sizes(*item)])
        answers = judged(cases, task, labelled_like or (None if cases is first else first))
        if not isinstance(answers, Answers):
            if cases is first:
                raise _NothingToJudgeError(
                    f"'{cases.name}' has no {answers}. Map a column of its table, or add one."
                )
            gaps.append(f"The {role} set has no {answers}, so the model's performance there is unknown.")
            continue
        whole = Part.whole(answers, patients_of(cases, answers.rows), places_of(cases.table))
        labelled[role] = Labelled(whole, present)
        for sentence, distorts in _left_out(role, cases, whole):
            (gaps if distorts else notes).append(sentence)
    measured = estimates(list(labelled.values()), claimed, conditions)
    for (role, each), values in zip(labelled.items(), measured, strict=True):
        performance = replace(
            performances[role],
            labelled=len(each.whole.patient),
            estimates=values,
            labels=recorded_values(sets[role], each.whole.answers),
            beats_guessing=beats_guessing(each.whole),
            without_result=int(np.isnan(each.whole.answers.said_of_all).sum()),
        )
        performances[role] = with_details(performance, each.whole)
    leading = next(iter(labelled.values())).whole
    gaps += [
        f"The claimed {METRIC_TITLES[name].lower()} cannot be measured with these labels and outputs."
        for name in claimed
        if name not in leading.metrics
    ]
    return SubgroupResult(
        description_of(first, leading.answers),
        list(performances.values()),
        dict(claimed),
        notes,
        gaps=gaps,
        margin=MARGIN,
        unit=first.unit,
        rule=leading.answers.rule,
    )


def patients_of(cases: Cases, labelled: np.ndarray) -> np.ndarray:
    """As numbers. A labelled case must name its patient. The others that do not are taken to share one."""
    cases.select(labelled).require_patients()
    return pd.factorize(cases.table["patient"].astype("str").str.casefold(), use_na_sentinel=False)[0]


def _left_out(role: str, cases: Cases, whole: Part) -> Iterator[tuple[str, bool]]:
    """What the figures do not rest on, and whether that rules out green."""
    answers, unit = whole.answers, cases.unit
    if (blank := np.isnan(answers.said_of_all)).any():
        missed = answers.positives_without_result
        among = f", {missed:,} of them positive" if missed else ""
        positives = missed + (0 if answers.positive is None else answers.positive.sum())
        yield (
            f"In the {role} set, the model gave no result for {count(int(blank.sum()), unit)} of {len(cases):,}{among}"
            f"{table_rows(cases, blank)}. The figures leave them out.",
            bool(max(blank.mean(), missed / max(positives, 1)) > MOST_WITHOUT_RESULT),
        )
    if whole.doubt:
        yield f"In the {role} set: {whole.doubt}", True
    if whole.weights is not None and whole.is_represented:
        rests = (
            f"Performance on the {role} set rests on the {count(len(answers.rows), unit)} of {(~blank).sum():,} that "
            "have a label"
        )
        yield f"{rests}{_weighting(whole)}", False


def _weighting(whole: Part) -> str:
    if whole.answers.drawn_of_all.any():
        return ". Those that an audit drew are weighted by their chance of being drawn."
    if np.isnan(shares := labelled_shares(whole.answers)).any():
        return ". It stands for the rest only if these were chosen at random."
    apart = ", for sites or months apart where they differ" if np.ptp(whole.strata) else ""
    return (
        f": {shares[0]:.0%} of the flagged and {shares[1]:.0%} of the cleared. They are weighted by these "
        f"shares{apart}. That overstates the misses if some cases got a label because they proved positive, as from a "
        "register. Add such labels as a table of their own, and each then stands only for itself."
    )


def _mostly_repeats(cases: Cases, first: Cases) -> bool:
    """Equal images with other scores are a fair comparison, of two versions of a model."""
    if "picture" not in cases.records or "picture" not in first.records:
        return False
    own, usual = (
        each.table[score_columns(each.table)].join(each.records["picture"]) for each in (cases, first)
    )
    return len(own.merge(usual.drop_duplicates())) > len(own) / 2


def _sizes(attribute: str, groups: pd.Series) -> list[GroupSize]:
    counts = groups.value_counts(sort=False)
    return [GroupSize(attribute, str(group), int(n), float(n / len(groups))) for group, n in counts.items()]
