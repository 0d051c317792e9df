import pandas as pd
import pytest

from shiftwatch.core import InputError
from tests.core.intake.builders import column


def test_ambiguous_dates_get_a_question(folder):
    typed = ["01/02/2025", "03/04/2025", "05/05/2025", ""]
    with pytest.raises(InputError, match=r"table.csv has ambiguous dates.*01/02/2025"):
        column(folder, "date", typed)
    assert column(folder, "date", typed, day_first=True)[0] == pd.Timestamp("2025-02-01")
    assert column(folder, "date", typed, day_first=False)[0] == pd.Timestamp("2025-01-02")
