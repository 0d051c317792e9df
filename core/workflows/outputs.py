"""A set's model outputs, checked before use."""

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
