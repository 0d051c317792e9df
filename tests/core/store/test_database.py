import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.store import database
from shiftwatch.core.store.backup import back_up, restore
from shiftwatch.core.store.runs import list_runs, load_run
from shiftwatch.core.store.verification import verify
from shiftwatch.core.store.workspace import Workspace
from tests.builders import everything_in, shiftwatch
from tests.core.store.helpers import each_damage, some_run

CHECKOUT = Path(__file__).parents[3]
WRITER = """
from shiftwatch.core.store.workspace import Workspace
from tests.core.store.helpers import some_run
while True:
    print(some_run(Workspace.open(), "x" * 9000).id, flush=True)
"""


def test_three_writers_under_repeated_kills_lose_nothing(opened):
    rng, finished = random.Random(0), []
    for _ in range(3):
        writers = [
            subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True, cwd=CHECKOUT)
            for _ in range(3)
        ]
        finished.append(writers[0].stdout.readline())
        for writer in writers:
            time.sleep(rng.uniform(0.1, 0.6))
            assert writer.poll() is None
            writer.kill()
            finished += writer.stdout.readlines()
            writer.wait()
    stored = [run.id for run in list_runs(opened)]
    assert (
        len(finished) > 9
        and {line.strip() for line in finished} <= set(stored)
        and len(set(stored)) == len(stored)
    )
    assert verify(opened).problems == []


def test_a_migration_keeps_runs_and_a_failing_one_changes_nothing(opened, tmp_path, monkeypatch):
    run = some_run(opened)
    monkeypatch.setattr(database, "MIGRATIONS", shutil.copytree(database.MIGRATIONS, tmp_path / "migrations"))
    script = tmp_path / "migrations" / "999_next.sql"
    script.write_text("DELETE FROM runs; SELECT nothing FROM nowhere")
    with pytest.raises(duckdb.CatalogException):
        list_runs(opened)
    script.write_text("ALTER TABLE runs ADD COLUMN extra INTEGER")
    assert load_run(opened, run.id) == run


def test_a_newer_workspace_or_backup_is_refused_untouched(opened, workspace, tmp_path, monkeypatch):
    some_run(opened)
    with monkeypatch.context() as newer:
        newer.setattr(database, "MIGRATIONS", shutil.copytree(database.MIGRATIONS, tmp_path / "migrations"))
        (tmp_path / "migrations" / "999_next.sql").write_text("CREATE TABLE future (x INTEGER)")
        back_up(opened, tmp_path / "newer.zip")
    before = everything_in(workspace)
    for command in ("history", "example", "sets"):
        assert "newer Shiftwatch" in shiftwatch(command, status=2).stderr
    assert everything_in(workspace) == before
    with pytest.raises(InputError, match="newer Shiftwatch"):
        restore(Workspace.open(tmp_path / "empty"), tmp_path / "newer.zip")


def test_a_damaged_history_is_named_and_the_disk_is_not_blamed(opened, sets, sealed):
    def is_reported():
        [problem] = verify(opened).problems
        return "history.duckdb" in problem and "shiftwatch restore" in problem and "disk" not in problem

    path = sealed / "history.duckdb"
    assert all(is_reported() for _ in each_damage(path))
    flipped = bytearray(path.read_bytes())
    flipped[12400::4096] = bytes(byte ^ 1 for byte in flipped[12400::4096])
    path.write_bytes(flipped)
    assert is_reported() and "history.duckdb" in shiftwatch("history", status=2).stderr
    for name in ("history.duckdb", "trail.head"):  # As the message advises.
        (sealed / name).unlink()
    assert verify(opened).problems == [] and len(sets.open(sets.find("Women"))) == 21
