import csv
import io

import pandas as pd

from shiftwatch.core.render.csv_export import to_csv


def test_exports_cannot_run_as_formulas():
    table = pd.DataFrame({"=a": ["=1+1", "+1", " @x", "-2+3", "\tx", "a=b"], "n": [-1.5] * 6})
    header, *rows = csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig")))
    assert header == ["'=a", "n"]
    assert [row[0] for row in rows] == ["'=1+1", "'+1", "' @x", "'-2+3", "'\tx", "a=b"]
    assert rows[0][1] == "-1.5"
