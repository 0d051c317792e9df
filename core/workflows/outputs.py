"""A set's model outputs, checked before use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..images.columns import score_columns
from ..images.imageset import ImageSet
from ..wording import count, listing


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


def table_outputs(images: ImageSet) -> Outputs:
    values = images.table[score_columns(images.table)].astype(float)
    if not len(values.columns):
        return Outputs(values, f"'{images.name}' has no model outputs: no column 'score' or 'score_<class>'.")
    broken = ~np.isfinite(values).all(axis=1)
    if not broken.any():
        return Outputs(values)
    rows = images.records.loc[broken, "table_row"].dropna().astype(int).sort_values()
    where = f" (table rows {listing(rows, most=10)})" if len(rows) else ""
    return Outputs(
        values.iloc[:, :0],
        f"'{images.name}' has a blank, infinite or non-numeric score for {count(int(broken.sum()), 'image')}{where}.",
        f" See {listing(images.table.loc[broken, 'file'], most=10)}.",
    )


def shared_outputs(sets: Sequence[ImageSet], *, required: bool) -> tuple[list[pd.DataFrame], list[str]]:
    """The sets' model outputs if they are complete and comparable; otherwise none, and why."""
    found = [table_outputs(images) for images in sets]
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
