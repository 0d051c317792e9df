"""A set's model outputs, checked before use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import class_key, count, listing, spoken
from .cases import Cases
from .columns import answer_column, score_columns
from .groups import case_names
from .label_words import says_negative, tidied


@dataclass(frozen=True)
class Outputs:
    """A set's model outputs, or why they cannot be used."""

    values: pd.DataFrame
    problem: str = ""
    """Names table rows only, so that it may be stored."""
    files: str = ""

    def required(self) -> pd.DataFrame:
        if self.problem:
            raise InputError(f"{self.problem}{self.files} Correct the table and add the set again.")
        return self.values


def table_outputs(cases: Cases, needed: np.ndarray | bool = True) -> Outputs:
    """Only the rows in the mask `needed` must have scores."""
    values = cases.table[score_columns(cases.table)].astype(float)
    if not len(values.columns):
        return Outputs(values, f"'{cases.name}' has no model outputs: no column 'score' or 'score_<class>'.")
    broken = ~np.isfinite(values).all(axis=1) & needed
    if not broken.any():
        return _as_chance_of_positive(cases, values)
    rows = cases.records.loc[broken, "table_row"].dropna().astype(int).sort_values()
    where = f" (table rows {listing(rows, most=10)})" if len(rows) else ""
    return Outputs(
        values.iloc[:, :0],
        f"'{cases.recorded_name}' has a blank, infinite or non-numeric score "
        f"for {count(int(broken.sum()), 'image')}{where}.",
        f" See {listing(case_names(cases.table)[broken], most=10)}.",
    )


def _as_chance_of_positive(cases: Cases, values: pd.DataFrame) -> Outputs:
    """Many programs export the class that they predict, and their confidence in that class."""
    column = answer_column(cases.table)
    if (
        cases.model
        or not column
        or list(values) != ["score"]
        or not values["score"].dropna().between(0, 1).all()
    ):
        return Outputs(values)
    scores, answers = values["score"], tidied(cases.table[column]).map(class_key, na_action="ignore")
    ranges = scores.groupby(answers).agg(["min", "max"]).dropna().sort_values("min")
    negative = [name for name in ranges.index if says_negative(name)]
    if ranges.empty or scores.min() < 1 / max(len(ranges), 2):
        return Outputs(values)
    # A score that rises with the answer is already what it should be.
    rises = (ranges["max"].to_numpy()[:-1] < ranges["min"].to_numpy()[1:]).all()
    if rises and negative in ([], [ranges.index[0]][: len(ranges) - 1]):
        return Outputs(values)
    if len(ranges) - len(negative) <= 1 and answers[scores.notna()].notna().all():
        return Outputs(values.assign(score=scores.mask(answers.isin(negative), 1 - scores)))
    return Outputs(
        values.iloc[:, :0],
        f"The score of '{cases.recorded_name}' seems to be the model's confidence in its column "
        f"'{spoken(column)}', and not the chance of one class.",
        " Give a column 'score_<class>' for each class, or ignore that column if this is wrong.",
    )


def shared_outputs(sets: Sequence[Cases], *, required: bool) -> tuple[list[pd.DataFrame], list[str]]:
    """The sets' model outputs if they are complete and comparable; otherwise none, and why."""
    found = [table_outputs(cases) for cases in sets]
    if required and (faulty := [outputs for outputs in found if outputs.problem]):
        raise InputError(" ".join(o.problem + o.files for o in faulty) + " Correct the table, or use 'auto'.")
    problems = [outputs.problem for outputs in found if outputs.files]
    if len(kinds := {listing(outputs.values.columns) for outputs in found} - {""}) > 1:
        problems.append(f"The sets have different outputs: {'; '.join(sorted(kinds))}.")
        if required:
            raise InputError(f"{problems[0]} Give them the same columns.")
    if problems:
        return [pd.DataFrame()] * len(sets), [f"The model's outputs were not used. {' '.join(problems)}"]
    return [outputs.values for outputs in found], []
