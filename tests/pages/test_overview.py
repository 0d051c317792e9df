import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from shiftwatch.core.cache import CACHE
from shiftwatch.core.checks.shift.check import SHIFT
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.job_notes import interrupted, readers_of
from shiftwatch.core.store.runs import list_runs, load_run
from shiftwatch.core.store.sets import Sets
from tests.builders import folder_of, until


def test_a_job_is_cancelled_survives_a_reload_and_shows_as_interrupted(server, visit):
    reviewer = visit(server.start().url)
    reviewer.press("Load the example study")
    reviewer.page.get_by_role("button", name="Cancel").click()
    reviewer.sees("was cancelled")
    reviewer.press("Load the example study")
    reviewer.sees("Painting")
    reviewer.page.reload()
    reviewer.sees("Painting")
    server.kill()
    visit(server.start().url).sees("Interrupted: Loading the example study")


def test_a_check_that_was_killed_midway_is_run_again_with_one_click(opened, server, visit, tmp_path):
    for seed, name in enumerate(("usual", "bright")):
        add_path(opened, folder_of(tmp_path / name, 12, level=128 + 80 * seed, seed=seed), Reading())
    reviewer = visit(server.start().url + "/shift_test")
    reviewer.click("Settings")
    reviewer.choose("False-alarm rate", "1%")
    reviewer.settle()
    # While this holds the cache of features, the check can begin but not end.
    with closing(sqlite3.connect(opened.home / CACHE)) as cache:
        cache.execute("BEGIN EXCLUSIVE")
        reviewer.press("Run")
        for place in ("stMain", "stSidebar"):
            expect(
                reviewer.page.get_by_test_id(place).get_by_text("Shift test on usual and bright")
            ).to_be_visible()
        until(lambda: readers_of(opened.home, Sets(opened).find("bright").id, alive=True))
        server.kill()
    assert list_runs(opened) == []
    reviewer = visit(server.start().url)
    reviewer.sees("Interrupted: Shift test on usual and bright")
    reviewer.press("Run again")
    reviewer.sees("Download PDF")
    reviewer.sees("bright against usual")
    [run] = list_runs(opened)
    assert run.id in reviewer.page.url and interrupted(opened.home) == []
    assert SHIFT.result_of(load_run(opened, run.id)).settings.alpha == 0.01
