"""What both versions said of each case that they share, and its truth where that is known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.judging.answers import Answers
from ...cases.judging.conditions import chosen_conditions, conditions_of, for_condition
from ...cases.judging.recording import judged, said_by_the_device
from ...cases.judging.task import Task
from ...errors import InputError
from ...stats.limits import FEWEST_PATIENTS
from ...wording import count
from ..audit.question import first_labelled
from ..subgroups.labelling import MOST_WITHOUT_RESULT
from .matching import matched
from .result import VersionOptions

_MOST_CONTRADICTED = 0.1
_LEAST_CORRELATION = 0.1


@dataclass(frozen=True, eq=False)
class Pairs:
    """Of one condition."""

    table: pd.DataFrame
    """A row for each shared case that both versions answered, under its position among the shared ones: `picture`,
    `patient`, `old`, `new`, `old_score`, `new_score`, `truth`, `chance` and `drawn`."""
    gaps: list[str]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Shared:
    old: Cases
    new: Cases
    """The shared cases alone, row for row."""
    pairing: str
    conditions: dict[str, Pairs]


def shared_cases(old: Cases, new: Cases, options: VersionOptions) -> Shared:
    old, new = old.by_case(), new.by_case()
    match, sizes = matched(old, new, by_order=options.by_order), (len(old), len(new))
    old, new = old.select(match.old), new.select(match.new)
    pairing = f"{count(len(old), 'case')} were paired {match.how}."
    unpaired = [
        f"{size - len(old):,} of the {name} version's"
        for name, size in zip(("old", "new"), sizes, strict=True)
        if size > len(old)
    ]
    left_out = [f"{' and '.join(unpaired)} cases have no partner, and are left out."] if unpaired else []
    # Cases that only the old version has may be those on which the new one failed.
    lacking = sizes[0] - len(old) > MOST_WITHOUT_RESULT * sizes[0]
    known, conditions = conditions_of(old), {}
    for name in chosen_conditions(old, options.task) or [""]:
        (before, task), (after, _) = (
            for_condition(each, name, options.task, known) if name else (each, options.task)
            for each in (old, new)
        )
        pairs = _pairs(before, after, task, options.new_threshold)
        (pairs.gaps if lacking else pairs.notes).extend(left_out)
        conditions[name] = pairs
    return Shared(old, new, pairing, conditions)


def _pairs(old: Cases, new: Cases, task: Task, new_threshold: float | None) -> Pairs:
    like, gaps, notes = first_labelled([old, new]), list[str](), list[str]()
    new_task = task if new_threshold is None else replace(task, threshold=new_threshold)
    (before, old_rule), (after, new_rule) = _side(old, task, like), _side(new, new_task, like)
    notes.append(f"Both versions: {old_rule}" if old_rule == new_rule else f"Old: {old_rule} New: {new_rule}")
    labelled = before["truth"].notna() & after["truth"].notna()
    # An audit's grade gives way to any other label.
    differ = labelled & (before["truth"] != after["truth"]) & ~before["drawn"] & ~after["drawn"]
    positives = (labelled & (before["truth"] + after["truth"] > 0)).sum()
    if differ.sum() > max(FEWEST_PATIENTS, 3 * _MOST_CONTRADICTED * positives):
        raise InputError(
            f"For {count(int(differ.sum()), 'case')}, '{old.name}' and '{new.name}' have opposite labels, so they "
            "do not seem to be the same cases. Check the two tables, or mark one of the label columns as not used."
        )
    if differ.any():
        (gaps if differ.sum() > _MOST_CONTRADICTED * positives else notes).append(
            f"The two sets have opposite labels for {count(int(differ.sum()), 'case')}, which count as unlabelled."
        )
    audited, other = (
        (before, after) if before["drawn"].any() and not after["drawn"].any() else (after, before)
    )
    labelled_anyway = other["truth"].notna() & ~(other["chance"] < 1) & audited["chance"].notna()
    table = pd.DataFrame(
        {
            "picture": new.records["picture"],
            "patient": max((each.patient_codes()[0] for each in (old, new)), key=lambda codes: -codes.max()),
            "old": before["said"] == 1,
            "new": after["said"] == 1,
            "old_score": before["score"],
            "new_score": after["score"],
            "truth": audited["truth"].mask(labelled_anyway).fillna(other["truth"]).mask(differ),
            "chance": audited["chance"].mask(labelled_anyway, 1),
            "drawn": audited["drawn"],
        }
    )[before["said"].notna() & after["said"].notna()]
    if table["patient"].nunique() < FEWEST_PATIENTS:
        raise InputError(
            f"Both versions have a result for fewer than {FEWEST_PATIENTS} patients, which are too few."
        )
    if blank := len(old) - len(table):
        lost = before["said"].notna() & after["said"].isna()
        lost_positives = (lost & (before["truth"] == 1)).sum() / max((before["truth"] == 1).sum(), 1)
        (gaps if max(blank / len(old), lost_positives) > MOST_WITHOUT_RESULT else notes).append(
            f"For {count(blank, 'case')}, a version gave no result, and for {lost.sum():,} of them only the new one. "
            "They are left out."
        )
    gaps += _doubts_of_the_pairing(table)
    return Pairs(table, gaps, notes)


def _side(cases: Cases, task: Task, like: Cases | None) -> tuple[pd.DataFrame, str]:
    """With the rule by which its answers were read."""
    scores, said, rule = said_by_the_device(cases, task, like)
    side = pd.DataFrame({"said": said, "score": np.nan if scores is None else scores})
    side = side.assign(truth=np.nan, chance=np.nan, drawn=False)
    if isinstance(answers := judged(cases, task, None if like is cases else like), Answers):
        assert answers.positive is not None
        side.loc[answers.rows, "truth"] = answers.positive * 1.0
        side = side.assign(chance=answers.chance_of_all, drawn=answers.drawn_of_all)
    return side, rule


def _doubts_of_the_pairing(table: pd.DataFrame) -> list[str]:
    scores = table[["old_score", "new_score"]].dropna()
    if len(scores) and scores["old_score"].equals(scores["new_score"]) and table["old"].equals(table["new"]):
        return ["Both versions give exactly the same score for every case. Check that they are two versions."]
    answers = scores.rank() if len(scores) else table[["old", "new"]]
    if len(answers) >= 100 and answers.corr().iloc[0, 1] < _LEAST_CORRELATION:
        return ["The answers of the two versions are unrelated. Check that the cases are paired rightly."]
    return []
