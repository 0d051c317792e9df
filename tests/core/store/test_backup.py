import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.checks.attention.result import AttentionResult
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.history.kinds import document_of
from shiftwatch.core.store import database
from shiftwatch.core.store.backup import back_up
from shiftwatch.core.store.database import HEAD
from shiftwatch.core.store.reports import issue, issued_pdf
from shiftwatch.core.store.runs import list_runs, load_run
from shiftwatch.core.surveillance.findings import list_findings
from shiftwatch.core.surveillance.periodic.issuing import issued_reports
from shiftwatch.core.surveillance.plans import list_plans
from shiftwatch.core.surveillance.status import status_of
from tests.builders import everything_in, pdf_text, shiftwatch

FROZEN = Path(__file__).parents[2] / "fixtures" / "workspace-format-2.zip"
WRITER = """
from shiftwatch.core.views import AttentionResult
from shiftwatch.core.workflows.history import record
while True:
    print(record("attention", "Test", [], AttentionResult("x" * 9000, "gradcam", {})).id, flush=True)
"""


def some_run():
    return record("attention", "Test", [], AttentionResult("Subject", "gradcam", {}))


def test_three_writers_under_repeated_kills_lose_nothing():
    rng, finished = random.Random(0), []
    for _ in range(3):
        writers = [
            subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True)
            for _ in range(3)
        ]
        finished.append(writers[0].stdout.readline())
        for writer in writers:
            time.sleep(rng.uniform(0.1, 0.6))
            assert writer.poll() is None
            writer.kill()
            finished += writer.stdout.readlines()
            writer.wait()
    stored = [run.id for run in list_runs()]
    assert (
        len(finished) > 9
        and {line.strip() for line in finished} <= set(stored)
        and len(set(stored)) == len(stored)
    )
    assert verify().problems == []


@pytest.mark.parametrize(
    ("tampering", "message"),
    [
        ("UPDATE trail SET who = 'other' WHERE number = 2", "Record 2 does not match"),
        ("DELETE FROM trail WHERE number = 2", "Record 3 follows record 1"),
        ("UPDATE trail SET number = 5 - number WHERE number IN (2, 3)", "edited or moved"),
        ("DELETE FROM trail WHERE number = 4; DELETE FROM reports", "cut short"),
        ("UPDATE runs SET headline = 'Fine'", "was edited"),
        ("UPDATE runs SET result = '{}'", "was edited"),
        ("DELETE FROM runs", "was removed"),
        ("UPDATE reports SET pdf = 'x'", "report .* was edited"),
        (
            "INSERT INTO runs SELECT * REPLACE ('forged' AS id) FROM runs LIMIT 1",
            "forged is not in the trail",
        ),
    ],
)
def test_tampering_is_found_also_after_more_records(workspace, tampering, message):
    for _ in range(3):
        some_run()
    issue("subject", "Title", lambda: b"%PDF")
    assert verify().problems == []
    with duckdb.connect(workspace / database.HISTORY) as connection:
        connection.execute(tampering)
    some_run()
    assert re.search(message, " ".join(verify().problems))


def test_a_pdfs_hash_exposes_a_trail_that_was_rewritten_whole(workspace):
    run = some_run()
    anchor = verify().latest_hash
    assert anchor in pdf_text(run_pdf(run)).replace(" ", "")
    for name in (database.HISTORY, HEAD):
        (workspace / name).unlink()
    some_run()
    assert shiftwatch("verify", "--json")["intact"]
    assert not shiftwatch("verify", "--hash", anchor, "--json", status=4)["intact"]


def test_a_migration_keeps_runs_and_a_failing_one_changes_nothing(tmp_path, monkeypatch):
    run = some_run()
    monkeypatch.setattr(database, "MIGRATIONS", shutil.copytree(database.MIGRATIONS, tmp_path / "migrations"))
    script = tmp_path / "migrations" / "999_next.sql"
    script.write_text("DELETE FROM runs; SELECT nothing FROM nowhere")
    with pytest.raises(duckdb.CatalogException):
        list_runs()
    script.write_text("ALTER TABLE runs ADD COLUMN extra INTEGER")
    assert load_run(run.id) == run


def test_a_newer_workspace_or_backup_is_refused_untouched(workspace, tmp_path, monkeypatch):
    some_run()
    with monkeypatch.context() as newer:
        newer.setattr(database, "MIGRATIONS", shutil.copytree(database.MIGRATIONS, tmp_path / "migrations"))
        (tmp_path / "migrations" / "999_next.sql").write_text("CREATE TABLE future (x INTEGER)")
        back_up(tmp_path / "newer.zip")
    before = everything_in(workspace)
    for command in ("history", "example", "sets"):
        assert "newer Shiftwatch" in shiftwatch(command, status=2).stderr
    assert everything_in(workspace) == before
    monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / "empty"))
    with pytest.raises(InputError, match="newer Shiftwatch"):
        restore(tmp_path / "newer.zip")


def test_a_backup_comes_back_whole_and_overwrites_nothing(example, tmp_path, monkeypatch):
    run = some_run()
    before = run_pdf(run), read_trail(), open_set(example.after_change).table
    shiftwatch("backup", tmp_path / "backup.zip")
    assert (tmp_path / "backup.zip").stat().st_mode & 0o077 == 0
    assert "is in use" in shiftwatch("restore", tmp_path / "backup.zip", status=2).stderr
    monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / "elsewhere"))
    assert shiftwatch("restore", tmp_path / "backup.zip", "--json")["intact"]
    images = open_set(SETS.find(example.after_change.name))
    assert (
        (run_pdf(run), read_trail()) == before[:2]
        and images.table.equals(before[2])
        and images.pixels(0).max() > 0
    )


def test_the_frozen_workspace_opens_whole_though_a_folder_is_gone():
    restore(FROZEN)
    assert verify().problems == []
    runs = [load_run(run.id) for run in list_runs()]
    assert {run.kind for run in runs} == {
        "shift",
        "subgroups",
        "attention",
        "triage",
        "robustness",
        "power",
        "look",
    }
    assert all(document_of(run).sections[0].blocks[0].level == run.level for run in runs)
    shift = next(run for run in runs if run.kind == "shift")
    assert document_of(shift).sections[0].blocks[0].headline == shift.headline == "Shift detected"
    records = verify().records
    assert (
        "Shift detected" in pdf_text(run_pdf(shift)) and verify().records == records
    )  # The stored PDF, not a new one.
    assert [len(open_set(stored)) for stored in SETS.all()] == [40, 12, 20] and len(MODELS.all()) == 1
    assert (
        list_findings()[0].root_cause == "A brighter lamp" and status_of(list_plans()[0].id).looks[0][1].alarm
    )
    assert "A brighter lamp" in pdf_text(issued_pdf(issued_reports()[0].id))
