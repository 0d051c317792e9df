from dataclasses import replace

from shiftwatch.core.history.kinds import KINDS
from shiftwatch.core.history.search import distinct_title, find_runs
from tests.core.store.helpers import shift_run
from tests.core.surveillance.builders import month_of, stored


def test_runs_are_told_apart_and_found_by_their_verdict(opened, tmp_path):
    usual, alike, women, few = (
        stored(opened, tmp_path, table, f"Set {number}")
        for number, table in enumerate((month_of(0), month_of(1), month_of(2, sex="F"), month_of(3, 3)))
    )
    quiet, shifted, unknown = (shift_run(opened, usual, other) for other in (alike, women, few))
    for text, run in (("shift detected ", shifted), ("No shift detected", quiet), ("Unknown", unknown)):
        assert [each.id for each in find_runs(opened, text=text)] == [run.id]
    assert distinct_title(quiet) != distinct_title(replace(quiet, id=shifted.id))
    assert KINDS["shift"].has_table(quiet) and not KINDS["shift"].has_table(unknown)
