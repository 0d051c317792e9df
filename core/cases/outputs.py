"""A set's model outputs, checked before use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import class_key, count, listing, spoken
from .cases import Cases
from .columns import part_columns, score_columns
from .label_words import UNDECIDED, is_grade, says_failure, says_negative, tidied
from .scores import are_probabilities, best_threshold

NO_RESULT = "no_result"


@dataclass(frozen=True)
class Outputs:
    """A set's model outputs, or why they cannot be used."""

    values: pd.DataFrame
    problem: str = ""
    """It names no case, so that it may be stored."""
    advice: str = ""

    def required(self) -> pd.DataFrame:
        if self.problem:
            raise InputError(self.problem + self.advice)
        return self.values


def table_outputs(cases: Cases) -> Outputs:
    """NaN where a case has no score."""
    values = cases.table[score_columns(cases.table)].astype(float)
    if not len(values.columns):
        return Outputs(values, f"'{cases.name}' has no model outputs: no column 'score' or 'score_<class>'.")
    return _as_chance_of_positive(cases, values.where(np.isfinite(values)))


def table_rows(cases: Cases, chosen: np.ndarray) -> str:
    """Where these cases stand in the user's table, in words that may be recorded."""
    rows = (
        cases.records.get("table_row", pd.Series(np.nan, index=cases.table.index))[chosen]
        .dropna()
        .astype(int)
    )
    return f" (table rows {listing(rows.sort_values(), most=10)})" if len(rows) else ""


def predictions_of(cases: Cases) -> pd.Series | None:
    """The classes that the model predicted, if the table has them and its scores are the table's own."""
    return cases.table["result"] if "result" in cases.table and not cases.model else None


def _as_chance_of_positive(cases: Cases, values: pd.DataFrame) -> Outputs:
    """Many programs export the class that they predict, and their confidence in that class."""
    if (decisions := predictions_of(cases)) is None or list(values) != ["score"]:
        return Outputs(values)
    decisions = tidied(decisions)
    known = decisions.notna() & values["score"].notna()
    scores, answers = values["score"][known], decisions[known].map(class_key)
    top = 1 if scores.max() <= 1 else 100
    ranges = scores.groupby(answers).agg(["min", "max"]).sort_values("min")
    if ranges.empty or not scores.between(0, top).all():
        return Outputs(values)
    negative = answers.isin([name for name in ranges.index if says_negative(name)])
    confident = scores.quantile(0.01) >= top / max(len(ranges), 2)
    if answers[~negative].nunique() <= 1:
        chances, flagged = scores.mask(negative, top - scores), ~negative.to_numpy()
        as_written, turned = (
            best_threshold(each.to_numpy(), flagged) is not None for each in (scores, chances)
        )
        converts = confident if negative.all() else turned and not as_written
        return Outputs(values.assign(score=chances) if converts else values)
    # A score that rises with the answer is already what it should be.
    if not confident or (ranges["max"].to_numpy()[:-1] < ranges["min"].to_numpy()[1:]).all():
        return Outputs(values)
    return Outputs(
        values.iloc[:, :0],
        f"The score of '{cases.recorded_name}' seems to be the model's confidence in its column "
        f"'{spoken(str(decisions.name))}', and not the chance of one class.",
        " Give a column 'score_<class>' for each class, or ignore that column if this is wrong.",
    )


def shared_outputs(sets: Sequence[Cases], *, required: bool) -> tuple[list[pd.DataFrame], list[str]]:
    """The sets' model outputs if they are complete and comparable; otherwise none, and why."""
    found = [table_outputs(cases) for cases in sets]
    decided = all(part_columns("result", cases.table) for cases in sets)
    if required and not decided and (faulty := [outputs for outputs in found if outputs.problem]):
        raise InputError(
            " ".join(o.problem + o.advice for o in faulty) + " Correct the table, or use 'auto'."
        )
    problems = [outputs.problem for outputs in found if outputs.advice]
    if len({are_probabilities(each.values.to_numpy()) for each in found if each.values.size}) > 1:
        problems.append("The scores of one set run from 0 to 1, and those of another do not.")
        if required:
            raise InputError(f"{problems[-1]} Give them one scale.")
    if len(kinds := {listing(outputs.values.columns) for outputs in found} - {""}) > 1:
        problems.append(f"The sets have different outputs: {'; '.join(sorted(kinds))}.")
        if required:
            raise InputError(f"{problems[0]} Give them the same columns.")
    if problems:
        return [pd.DataFrame()] * len(sets), [f"The model's outputs were not used. {' '.join(problems)}"]
    parts = [each.values.join(said) for each, said in zip(found, _decisions(sets), strict=True)]
    blanks = [part.isna().any(axis=1) for part in parts]
    notes = [
        f"'{cases.recorded_name}' lacks a result for {count(int(blank.sum()), cases.unit)}"
        f"{table_rows(cases, blank.to_numpy())}."
        for cases, blank in zip(sets, blanks, strict=True)
        if blank.any()
    ]
    if not notes:
        return parts, []
    # The filling is the same for all sets, so it tells none apart. That a result is missing may.
    usual = pd.concat(parts).median().fillna(0)
    filled = [
        part.fillna(usual).assign(**{NO_RESULT: blank * 1.0})
        for part, blank in zip(parts, blanks, strict=True)
    ]
    return [new if part.size else part for new, part in zip(filled, parts, strict=True)], notes


def _decisions(sets: Sequence[Cases]) -> list[pd.DataFrame]:
    """The model's own answers as numbers: a grade, or 1 for anything that it flags and 0 for the rest."""
    shared = [
        name for name in part_columns("result", sets[0].table) if all(name in each.table for each in sets)
    ]

    def number(answer: object) -> float:
        key = class_key(answer)
        if key in UNDECIDED or says_failure(key):
            return np.nan
        return int(key) if is_grade(key) else float(not says_negative(key))

    def numbers(answers: pd.Series) -> pd.Series:
        return (
            tidied(answers)
            .map({each: number(each) for each in tidied(answers).dropna().unique()})
            .astype(float)
        )

    return [
        pd.DataFrame({name: numbers(each.table[name]) for name in shared}, index=each.table.index)
        for each in sets
    ]
