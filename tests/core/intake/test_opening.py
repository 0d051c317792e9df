import pytest

from shiftwatch.core import InputError
from tests.core.intake.builders import read


def test_two_tables_need_a_choice(folder):
    (folder / "other.xlsx").write_text("")
    with pytest.raises(InputError, match="several tables: other.xlsx and table.csv"):
        read(folder, "file\nim0.png")
