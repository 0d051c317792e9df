"""What both versions said of each case that they share, and its truth where that is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.judging.answers import Answers
from ...cases.judging.conditions import chosen_conditions, conditions_of, for_condition
from ...cases.judging.recording import first_labelled, judged, said_by_the_device
from ...cases.judging.task import Task
from ...errors import InputError
from ...stats.limits import FEWEST_PATIENTS
from ...wording import count, listing
from ..subgroups.labelling import MOST_WITHOUT_RESULT, places_of
from .matching import Match, matched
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
    places: Sequence[np.ndarray] = ()
    """Codes for the site and the month of each row."""


@dataclass(frozen=True, eq=False)
class Shared:
    old: Cases
    new: Cases
    """The shared cases alone, row for row."""
    pairing: str
    conditions: dict[str, Pairs]


def shared_cases(old: Cases, new: Cases, options: VersionOptions) -> Shared:
    old, new = old.by_case(), new.by_case()
    match, known, conditions = matched(old, new, by_order=options.by_order), conditions_of(old), {}
    for name in chosen_conditions(old, options.task) or [""]:
        (before, task), (after, _) = (
            for_condition(each, name, options.task, known) if name else (each, options.task)
            for each in (old, new)
        )
        conditions[name] = _pairs(before, after, match, task, options.new_threshold)
    pairing = f"{count(len(match.old), 'case')} were paired {match.how}."
    return Shared(old.select(match.old), new.select(match.new), pairing, conditions)


def _left_out(old: pd.DataFrame, new: pd.DataFrame, match: Match) -> tuple[list[str], bool]:
    """In words, and whether it rules out green: they may be the very cases on which the new version failed."""
    answered = np.zeros(len(old), dtype=bool)
    answered[match.old] = new["said"].notna().to_numpy()[match.new]
    lost, unpaired = old["said"].notna() & ~answered, len(old) - len(match.old)
    parts = {
        "of the old version's cases have no partner": unpaired,
        "of the new version's cases have no partner": len(new) - len(match.new),
        "cases have no result of the old version": old["said"].iloc[match.old].isna().sum(),
        "cases have no result of the new version": (~answered).sum() - unpaired,
    }
    if not any(parts.values()):
        return [], False
    positive, flagged = old["truth"] == 1, old["said"] == 1
    said = f"{listing(f'{number:,} {what}' for what, number in parts.items() if number)}. They are left out."
    if lost.any():
        said += (
            f" Of the {lost.sum():,} that only the old version answered, it flagged {(lost & flagged).sum():,}, and "
            f"{(lost & positive).sum():,} are known to be positive."
        )
    shares = [
        (~answered | old["said"].isna()).mean(),
        *(lost[each].mean() for each in (positive, flagged) if each.any()),
    ]
    return [said], max(shares) > MOST_WITHOUT_RESULT


def _pairs(old: Cases, new: Cases, match: Match, task: Task, new_threshold: float | None) -> Pairs:
    like, gaps, notes = first_labelled([old, new]), list[str](), list[str]()
    new_task = task if new_threshold is None else replace(task, threshold=new_threshold)
    (before, old_rule), (after, new_rule) = _side(old, task, like), _side(new, new_task, like)
    notes.append(f"Both versions: {old_rule}" if old_rule == new_rule else f"Old: {old_rule} New: {new_rule}")
    left_out, matters = _left_out(before, after, match)
    (gaps if matters else notes).extend(left_out)
    old, new = old.select(match.old), new.select(match.new)
    before, after = (
        before.iloc[match.old].reset_index(drop=True),
        after.iloc[match.new].reset_index(drop=True),
    )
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
    gaps += _doubts_of_the_pairing(table)
    return Pairs(
        table, gaps, notes, [each[table.index] for each in places_of(old.table) or places_of(new.table)]
    )


def _side(cases: Cases, task: Task, like: Cases | None) -> tuple[pd.DataFrame, str]:
    """With the rule by which its answers were read."""
    scores, said, rule = said_by_the_device(cases, task, like)
    side = pd.DataFrame({"said": said, "score": np.nan if scores is None else scores})
    side = side.assign(truth=np.nan, chance=np.nan, drawn=False)
    if isinstance(answers := judged(cases, task, None if like is cases else like), Answers):
        side = side.assign(
            truth=answers.truth_of_all, chance=answers.chance_of_all, drawn=answers.drawn_of_all
        )
    return side, rule


def _doubts_of_the_pairing(table: pd.DataFrame) -> list[str]:
    scores = table[["old_score", "new_score"]].dropna()
    if len(scores) and scores["old_score"].equals(scores["new_score"]) and table["old"].equals(table["new"]):
        return ["Both versions give exactly the same score for every case. Check that they are two versions."]
    answers = scores.rank() if len(scores) else table[["old", "new"]]
    if len(answers) >= 100 and answers.corr().iloc[0, 1] < _LEAST_CORRELATION:
        return ["The answers of the two versions are unrelated. Check that the cases are paired rightly."]
    return []
