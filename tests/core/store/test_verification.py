import re
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from shiftwatch.core.cases.views import View
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.history.pictures import pictures_of
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store import database
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.database import HEAD
from shiftwatch.core.store.job_notes import interrupted
from shiftwatch.core.store.reports import issue
from shiftwatch.core.store.runs import list_runs, load_run
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.plans import find_plan
from tests.builders import folder_of, noise, pdf_text, save, shiftwatch
from tests.core.store.helpers import BATCH, some_run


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
def test_tampering_is_found_also_after_more_records(opened, workspace, tampering, message):
    for _ in range(3):
        some_run(opened)
    issue(opened, "subject", "Title", lambda: b"%PDF")
    assert verify(opened).problems == []
    with duckdb.connect(workspace / database.HISTORY) as connection:
        connection.execute(tampering)
    some_run(opened)
    assert re.search(message, " ".join(verify(opened).problems))


def test_a_pdfs_hash_exposes_a_trail_that_was_rewritten_whole(opened, workspace):
    run = some_run(opened)
    anchor = verify(opened).latest_hash
    assert anchor in pdf_text(run_pdf(opened, run)).replace(" ", "")
    for name in (database.HISTORY, HEAD):
        (workspace / name).unlink()
    some_run(opened)
    assert shiftwatch("verify", "--json")["intact"]
    assert not shiftwatch("verify", "--hash", anchor, "--json", status=4)["intact"]


def test_an_edited_table_fails_verify_and_gets_no_report(opened, sets, sealed):
    cells = pd.read_parquet(path := sealed / BATCH / "cells.parquet")
    picture = sets.open(sets.find("february.zip")).picture(0)
    cells.assign(label="yes").to_parquet(path)
    assert "cells.parquet was changed" in shiftwatch("verify", "--json", status=4)["problems"][0]
    with pytest.raises(OSError, match="'february.zip' .* is damaged.*shiftwatch restore"):
        issue_report(opened, find_plan(opened, "Everyone"))
    assert pictures_of(opened, load_run(opened, list_runs(opened)[0].id))(View(picture)) is None


def test_an_edited_description_is_refused(opened, sealed):
    path = sealed / BATCH / "description.json"
    path.write_text(path.read_text().replace('"columns":{}', '"columns":{"label":"ignored"}'))
    assert "description.json" in verify(opened).problems[0]
    with pytest.raises(OSError, match="is damaged"):
        issue_report(opened, find_plan(opened, "Everyone"))


def test_a_damaged_copy_fails_verify_and_adding_it_again_makes_a_sound_set(opened, sets, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "a", "zip", folder_of(tmp_path / "a", 6)))
    stored = add_path(opened, archive, Reading())
    save(next(sets.folder(stored).rglob("*.png")), noise(99))
    [problem] = verify(opened).problems
    assert "1 copied image changed" in problem and "secret" not in problem
    assert "is damaged" in shiftwatch("inspect", "a.zip", status=2).stderr
    assert add_path(opened, archive, Reading()).id != stored.id


def test_damage_to_what_can_be_made_again_says_so_or_mends_itself(opened, sealed, tmp_path):
    (sealed / "features.sqlite").write_bytes(b"garbage" * 999)
    assert "is damaged. Delete it" in shiftwatch("add", folder_of(tmp_path / "a", 6), status=2).stderr
    (sealed / "access.token").write_bytes(b"")
    (sealed / "jobs" / "a.json").write_bytes(b"")
    assert len(opened.home.secret("access.token")) > 40 and interrupted(opened.home) == []
