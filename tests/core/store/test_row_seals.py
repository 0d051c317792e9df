import duckdb

from shiftwatch.core.store.runs import list_runs
from tests.builders import shiftwatch


def test_an_edited_run_is_not_shown(opened, sealed):
    with duckdb.connect(sealed / "history.duckdb") as connection:
        connection.execute("UPDATE runs SET result = '{}'")
    assert "was edited" in shiftwatch("report", list_runs(opened)[0].id, status=2).stderr
    assert "cannot be read" in shiftwatch("plans", status=2).stderr
