import pytest

from shiftwatch.core import InputError
from tests.core.intake.builders import read


def test_two_tables_that_share_no_key_need_a_choice(folder):
    (folder / "other.csv").write_text("room,floor\n1,2")
    with pytest.raises(InputError, match="several tables, and .*other.csv.* share no column"):
        read(folder, "file\nim0.png")
