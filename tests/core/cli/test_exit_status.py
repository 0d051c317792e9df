import duckdb
import pytest

from shiftwatch.core.store.database import HISTORY
from tests.builders import shiftwatch


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("test", "nowhere", "nowhere"), "nowhere does not exist"),
        (("test", "a", "b", "--method", "x"), "must be one of"),
        (("test", "a", "b", "--pdf", "no/such/a.pdf"), "no folder no/such"),
        (("report", "x"), "no run 'x'"),
    ],
)
def test_bad_input_exits_with_2(arguments, message, tmp_path):
    done = shiftwatch(*arguments, status=2, cwd=tmp_path)
    assert message in done.stderr and not done.stdout


def test_a_history_that_another_program_holds_exits_with_75_until_it_is_closed(workspace):
    assert shiftwatch("history", "--json") == []
    with duckdb.connect(workspace / HISTORY):
        for command in ("history", "sets", "verify"):
            done = shiftwatch(command, status=75)
            assert "Another program has" in done.stderr and not done.stdout
    assert shiftwatch("history", "--json") == []
