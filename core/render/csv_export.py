"""Tables for people to open in a spreadsheet."""

import csv

import pandas as pd

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"  # noqa: RUF001


def to_csv(table: pd.DataFrame) -> bytes:
    """CSV in which no text can run as a formula; numbers, negative ones too, stay numbers."""

    def as_text(cells: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(cells):
            return cells
        return cells.astype("str").str.replace(_FORMULA, r"'\1", regex=True)

    safe = pd.DataFrame({name: as_text(table[name]) for name in table})
    safe.columns = as_text(table.columns.to_series())
    # Quoting keeps a cell whole where the spreadsheet expects another separator.
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")
