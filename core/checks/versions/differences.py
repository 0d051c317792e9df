"""Paired differences, overall and by subgroup, and whether the new version is non-inferior."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...cases.judging.answers import yes_or_no_answers
from ...stats.intervals import Interval, Metric, auc, auc_difference, fixed
from ...stats.limits import FEWEST_PATIENTS
from ...stats.paired import WeightedPair, cell_of, share_difference
from ...stats.partial_labels import strata_of, weights_of
from ...verdicts import Level
from ..subgroups.labelling import BY_TRUTH, follow_the_truth, left_out_words, ungraded_words
from ..subgroups.metrics import Group, members_of
from .pairs import Pairs
from .result import ALL_CASES, JUDGED, MOST_FLIPS_LISTED, ConditionResult, Difference, Flip


class _Measured(NamedTuple):
    old: float
    new: float
    difference: Metric
    patients: int


def compared(
    pairs: Pairs, groupings: Mapping[str, pd.Series], margin: float, alpha: float, conditions: int
) -> ConditionResult:
    """Half the chance of a false alarm is for all cases, and half for the groups. Green takes no correction."""
    table, truth = pairs.table, pairs.table["truth"]
    cell, labelled = cell_of(table["old"].to_numpy(), table["new"].to_numpy()), np.flatnonzero(truth.notna())
    strata = strata_of(cell, labelled, table["chance"].to_numpy(), table["patient"].to_numpy(), pairs.places)
    table, (by_truth, doubt) = table.assign(stratum=strata), _labelling(table)
    groups = {("", ALL_CASES): table} | {
        group: table[rows[table.index]]
        for group, rows in members_of(groupings).items()
        if rows[table.index].any()
    }
    differences = []
    for group, cases in groups.items():
        covered, weights = _covered(cases)
        left_out = left_out_words(1 - len(covered) / len(cases))
        doubt = doubt or ("" if group[0] else left_out)
        tests = conditions * len(JUDGED) * (len(groups) - 1 if group[0] else 1)
        flagged = _counted(*(cases[name].to_numpy() for name in ("old", "new", "patient")))
        for name, each in (*_measures(covered, weights, by_truth=by_truth), ("flagged", flagged)):
            level = _level(each.difference, margin, alpha / tests, alpha) if name in JUDGED else None
            differences.append(
                _difference(group, name, each, Level.UNKNOWN if level is Level.NONE and left_out else level)
            )
    flipped = table[table["old"] != table["new"]]
    kinds = flipped["truth"].eq(1), flipped["truth"].eq(0), flipped["truth"].isna()
    listed = flipped.sort_values(["truth", "new"], ascending=[False, True]).head(MOST_FLIPS_LISTED)
    return ConditionResult(
        differences=differences,
        compared=len(table),
        labelled=int(truth.count()),
        flips=[[int((kind & (flipped["new"] == side)).sum()) for kind in kinds] for side in (True, False)],
        listed=[
            Flip(picture, new, None if np.isnan(known) else bool(known))
            for picture, new, known in listed[["picture", "new", "truth"]].itertuples(index=False)
        ],
        same_share_threshold=_same_share_threshold(table),
        gaps=[*pairs.gaps, *filter(None, [doubt])],
        notes=pairs.notes,
    )


def _labelling(table: pd.DataFrame) -> tuple[bool, str]:
    """Whether the labels follow the truth, and why they cannot earn green, if they cannot."""
    old, new = (
        replace(
            yes_or_no_answers(table["truth"].to_numpy(), table[side].to_numpy(float)),
            chance_of_all=table["chance"].to_numpy(),
            drawn_of_all=table["drawn"].to_numpy(),
        )
        for side in ("old", "new")
    )
    # Labels for the cases that flipped are no sign of it, however many of those are positive.
    if (
        table["truth"][table["old"] == table["new"]].notna().any()
        and follow_the_truth(old)
        and follow_the_truth(new)
    ):
        return True, BY_TRUTH
    return False, ungraded_words(new)


def _difference(group: Group, metric: str, measured: _Measured, level: Level | None) -> Difference:
    numbers = measured.old, measured.new, *measured.difference()[:3]
    old, new, difference, low, high = (None if np.isnan(each) else float(each) for each in numbers)
    return Difference(*group, metric, old, new, difference, low, high, measured.patients, level)


def _level(difference: Metric, margin: float, alarm: float, green: float) -> Level:
    if difference(1 - 2 * alarm).high < -margin:
        return Level.ALARM
    return Level.NONE if difference(1 - 2 * green).low >= -margin else Level.UNKNOWN


def _counted(old: np.ndarray, new: np.ndarray, patient: np.ndarray) -> _Measured:
    if (patients := len(pd.unique(patient))) < FEWEST_PATIENTS:
        return _Measured(np.nan, np.nan, fixed(np.nan), patients)
    return _Measured(old.mean(), new.mean(), share_difference(old, new, patient), patients)


def _covered(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The cases for which labels can stand, and the weights of those labels. None if all have one."""
    if len(labelled := np.flatnonzero(table["truth"].notna())) == len(table):
        return table, None
    old, new, chance, strata = (table[name].to_numpy() for name in ("old", "new", "chance", "stratum"))
    weights, covered = weights_of(cell_of(old, new), labelled, chance, strata)
    return table[covered], weights[covered[labelled]]


def _measures(
    table: pd.DataFrame, weights: np.ndarray | None, *, by_truth: bool
) -> Iterator[tuple[str, _Measured]]:
    old, new, patient, truth = (table[name].to_numpy() for name in ("old", "new", "patient", "truth"))
    labelled = np.flatnonzero(np.isfinite(truth))
    unknown, flags = _Measured(np.nan, np.nan, fixed(np.nan), 0), {}
    for name, flag, positive in (("sensitivity", "true_flags", True), ("specificity", "false_flags", False)):
        rows = truth == positive
        if weights is None or (by_truth and positive):
            yield name, _counted(old[rows] == positive, new[rows] == positive, patient[rows])
        elif by_truth or len(pd.unique(patient[labelled])) < FEWEST_PATIENTS:
            yield name, unknown
        else:
            pair, patients = (
                WeightedPair(old, new, patient, labelled, rows[labelled], weights),
                len(pd.unique(patient[rows])),
            )
            yield name, _weighted(pair, patients, flagged_is_right=positive)
            flags[flag] = _weighted(pair, patients, flagged_is_right=True, of_the_class=False)
    scores = [table[name].to_numpy()[labelled] for name in ("old_score", "new_score")]
    represented = weights is None or (np.isclose(weights.sum(), len(table)) and not by_truth)
    if represented and (scored := np.isfinite(scores[0] + scores[1])).any():
        positives, own = truth[labelled][scored] == 1, patient[labelled][scored]
        own_weights, (before, after) = (
            None if weights is None else weights[scored],
            (each[scored] for each in scores),
        )
        difference = auc_difference(positives, before, after, own, own_weights)
        areas = [auc(positives, each, own, own_weights)().estimate for each in (before, after)]
        yield "auc", _Measured(areas[0], areas[1], difference, difference().patients)
    yield from flags.items()


def _weighted(
    pair: WeightedPair, patients: int, *, flagged_is_right: bool, of_the_class: bool = True
) -> _Measured:
    before, after, change = (
        pair.share(pick, of_the_class=of_the_class)
        for pick in (
            lambda cells: cells[2] + cells[3],
            lambda cells: cells[1] + cells[3],
            lambda cells: cells[1] - cells[2],
        )
    )
    if flagged_is_right:
        return _Measured(before().estimate, after().estimate, change, patients)

    def turned(level: float = 0.95) -> Interval:
        estimate, low, high, _ = change(level)
        return Interval(-estimate, -high, -low, patients)

    return _Measured(1 - before().estimate, 1 - after().estimate, turned, patients)


def _same_share_threshold(table: pd.DataFrame) -> float | None:
    """None if the new version lacks a score for any case, or the old one flags none."""
    scores, flagged = table["new_score"].dropna().to_numpy(), int(table["old"].sum())
    if len(scores) < len(table) or not flagged:
        return None
    return float(np.sort(scores)[-flagged])
