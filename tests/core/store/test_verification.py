import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.cache import content_cache
from shiftwatch.core.cases.views import View
from shiftwatch.core.checks.triage.result import FitSettings, Policy
from shiftwatch.core.history.pictures import pictures_of
from shiftwatch.core.intake.assembly import Reading
from shiftwatch.core.store import jobs
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.backup import back_up
from shiftwatch.core.store.runs import list_runs, load_run
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.plans import find_plan
from tests.builders import everything_in, folder_of, noise, save, shiftwatch

FROZEN = Path(__file__).parents[2] / "fixtures" / "plan-format-2.zip"
BATCH = "sets/b87f45843fd"
DAMAGE = {
    "empty": lambda whole: b"",
    "truncated": lambda whole: whole[: len(whole) // 2],
    "garbage": lambda whole: b"\xff\x00garbage" * 999,
    "missing": lambda whole: None,
}
KILLED = """
import os, pathlib, sys
from shiftwatch.core import cli
from shiftwatch.core.records import shelf, trail
from zipfile import ZipFile
owner, name, calls = eval(sys.argv.pop(1))
original = getattr(owner, name)
def dying(*arguments, count=iter(range(calls)), **options):
    if next(count, None) is None:
        os.kill(os.getpid(), 9)
    return original(*arguments, **options)
setattr(owner, name, dying)
cli.main()
"""


def killed_at(step, *command):
    """`step` gives a function, and how many calls of it succeed."""
    done = subprocess.run([sys.executable, "-c", KILLED, step, *map(str, command)], capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr


@pytest.fixture
def sealed(workspace):
    restore(FROZEN)
    assert verify().problems == []
    return workspace


def each_damage(path):
    whole = path.read_bytes()
    for spoil in DAMAGE.values():
        path.unlink() if (content := spoil(whole)) is None else path.write_bytes(content)
        yield
    path.write_bytes(whole)


def test_an_edited_table_fails_verify_and_gets_no_report(sealed):
    cells = pd.read_parquet(path := sealed / BATCH / "cells.parquet")
    picture = open_set(SETS.find("february.zip")).picture(0)
    cells.assign(label="yes").to_parquet(path)
    assert "cells.parquet was changed" in shiftwatch("verify", "--json", status=4)["problems"][0]
    with pytest.raises(OSError, match="'february.zip' .* is damaged.*shiftwatch restore"):
        issue_report(find_plan("Everyone"))
    assert pictures_of(load_run(list_runs()[0].id))(View(picture)) is None


def test_an_edited_description_is_refused(sealed):
    path = sealed / BATCH / "description.json"
    path.write_text(path.read_text().replace('"columns":{}', '"columns":{"label":"ignored"}'))
    assert "description.json" in verify().problems[0]
    with pytest.raises(OSError, match="is damaged"):
        issue_report(find_plan("Everyone"))


@pytest.mark.parametrize(
    "name",
    [
        "description.json",
        "contents.json",
        *(f"{n}.parquet" for n in ("images", "headers", "skipped", "cells")),
    ],
)
def test_a_damaged_set_is_named_blocks_no_other_and_can_be_mended_or_deleted(sealed, name):
    for _ in each_damage(sealed / BATCH / name):
        [problem] = verify().problems
        assert BATCH in problem and name in problem and "shiftwatch restore" in problem
        with pytest.raises(OSError, match=f"february.zip.*{name}.*shiftwatch restore"):
            open_set(SETS.find("february.zip"))
        assert len(open_set(SETS.find("Women"))) == 21
    assert verify().problems == []
    digest = open_set(SETS.find("february.zip")).records["digest"][0].encode()
    with content_cache() as cache:
        cache.put([(digest.decode(), "features", b"")])
    (sealed / BATCH / name).write_bytes(b"")
    shiftwatch("delete", "february.zip")
    assert verify().problems == [] and digest not in everything_in(sealed)


def test_a_damaged_copy_fails_verify_and_adding_it_again_makes_a_sound_set(tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "a", "zip", folder_of(tmp_path / "a", 6)))
    stored = add_path(archive, Reading())
    save(next(SETS.folder(stored).rglob("*.png")), noise(99))
    [problem] = verify().problems
    assert "1 copied image changed" in problem and "secret" not in problem
    assert "is damaged" in shiftwatch("inspect", "a.zip", status=2).stderr
    assert add_path(archive, Reading()).id != stored.id


@pytest.mark.parametrize("name", ["description.json", "contents.json", "weights/red.onnx"])
def test_a_damaged_model_is_refused(sealed, name):
    for _ in each_damage(sealed / "models/f814fc6aac2" / name):
        assert Path(name).name in verify().problems[0]
        with pytest.raises(OSError, match="The model 'red' .* is damaged"):
            load_model(MODELS.find("red"))
        with pytest.raises(OSError, match="The model 'red' .* is damaged"):
            add_batches(find_plan("Everyone"), SETS.find("february.zip"))
    assert verify().problems == []


def test_a_damaged_triage_model_fails_verify_and_is_fitted_again(sealed):
    def triage():
        return run_triage(SETS.find("Reference"), SETS.find("february.zip"), FitSettings(epochs=1), Policy())

    first = triage()
    [weights] = sealed.glob("detectors/*/triage.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\2\3\4")
    assert "triage.safetensors was changed" in verify().problems[0]
    assert triage().result == first.result and verify().problems == [] and not weights.exists()


def test_a_damaged_key_is_refused_until_no_set_rests_on_it(sealed, tmp_path):
    for _ in each_damage(sealed / "patient.key"):
        assert "patient.key" in verify().problems[0]
        with pytest.raises(OSError, match="patient.key.*shiftwatch restore"):
            open_set(SETS.find("Reference"))
    assert verify().problems == []
    (sealed / "patient.key").write_bytes(b"")
    for name in ("Reference", "february.zip"):
        delete_set(SETS.find(name))
    shiftwatch("add", folder_of(tmp_path / "a", 6))
    assert verify().problems == []


def test_a_damaged_history_is_named_and_the_disk_is_not_blamed(sealed):
    def is_reported():
        [problem] = verify().problems
        return "history.duckdb" in problem and "shiftwatch restore" in problem and "disk" not in problem

    path = sealed / "history.duckdb"
    assert all(is_reported() for _ in each_damage(path))
    flipped = bytearray(path.read_bytes())
    flipped[12400::4096] = bytes(byte ^ 1 for byte in flipped[12400::4096])
    path.write_bytes(flipped)
    assert is_reported() and "history.duckdb" in shiftwatch("history", status=2).stderr
    for name in ("history.duckdb", "trail.head"):  # As the message advises.
        (sealed / name).unlink()
    assert verify().problems == [] and len(open_set(SETS.find("Women"))) == 21


def test_an_edited_run_is_not_shown(sealed):
    with duckdb.connect(sealed / "history.duckdb") as connection:
        connection.execute("UPDATE runs SET result = '{}'")
    assert "was edited" in shiftwatch("report", list_runs()[0].id, status=2).stderr
    assert "cannot be read" in shiftwatch("plans", status=2).stderr


def test_a_damaged_head_is_named_and_its_loss_is_recorded(sealed):
    for _ in each_damage(sealed / "trail.head"):
        assert "trail.head" in verify().problems[0]
    (sealed / "trail.head").write_bytes(b"")
    assert "Delete it" in shiftwatch("rename", "Women", "Others", status=2).stderr
    (sealed / "trail.head").unlink()
    shiftwatch("rename", "Women", "Others")
    assert verify().problems == [] and "trail.head missing" in read_trail()[-2].action


def test_damage_to_what_can_be_made_again_says_so_or_mends_itself(sealed, tmp_path):
    (sealed / "features.sqlite").write_bytes(b"garbage" * 999)
    assert "is damaged. Delete it" in shiftwatch("add", folder_of(tmp_path / "a", 6), status=2).stderr
    (sealed / "access.token").write_bytes(b"")
    (sealed / "jobs" / "a.json").write_bytes(b"")
    assert len(secret("access.token")) > 40 and jobs.interrupted() == []


@pytest.mark.parametrize(
    ("step", "recorded"), [("shelf, 'append', 0", False), ("trail, 'write_whole', 0", True)]
)
@pytest.mark.parametrize("command", ["rename", "subset", "delete"])
def test_a_killed_change_is_whole_or_absent_and_never_looks_like_tampering(sealed, command, step, recorded):
    arguments, after = {
        "rename": (["Women", "New"], {"New"}),
        "subset": (["Women", "New", "--where", "label=no"], {"Women", "New"}),
        "delete": (["Women"], set()),
    }[command]
    killed_at(step, command, *arguments)
    assert verify().problems == []
    assert {each.name for each in SETS.all()} - {"Reference", "february.zip"} == (
        after if recorded else {"Women"}
    )


def test_a_seal_confirms_no_guess_at_a_deleted_set(tmp_path):
    folder, seals = folder_of(tmp_path / "a", 6), set()
    stored = add_path(folder, Reading())
    digests = {hashlib.sha256(path.read_bytes()).hexdigest() for path in SETS.folder(stored).iterdir()}
    for _ in range(2):  # The same bytes, description included, are sealed anew.
        shutil.copytree(SETS.folder(stored), staging := tmp_path / "again")
        seals.add(read_trail("image set")[-1].value)
        delete_set(stored)
        SETS.publish(stored, staging)
    history = (tmp_path / "workspace" / "history.duckdb").read_bytes().decode("latin-1") + str(read_trail())
    assert len(seals) == 2 and not any(digest in history for digest in (*digests, stored.content))


def test_a_backup_returns_any_name_at_any_depth(tmp_path, monkeypatch):
    top, name = os.fsdecode(b"Cl\xednica"), os.fsdecode(b"M\xfcller.png")
    with tarfile.open(tmp_path / "odd.tar", "w") as archive:
        for seed, path in enumerate((name, "d/" * 31 + "deep.png")):
            archive.add(save(tmp_path / "one.png", noise(seed)), f"{top}/{path}")
    add_path(tmp_path / "odd.tar", Reading(one_per_patient=True))
    back_up(tmp_path / "backup.zip")
    monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / "elsewhere"))
    restore(tmp_path / "backup.zip")
    images = open_set(SETS.find("odd.tar"))
    assert verify().problems == [] and [images.pixels(row).shape for row in (0, 1)] == [(32, 32, 3)] * 2


def test_a_damaged_backup_restores_nothing(tmp_path):
    with zipfile.ZipFile(tmp_path / "garbage.zip", "w") as archive:
        archive.writestr("history.duckdb", "garbage")
    (tmp_path / "cut.zip").write_bytes(FROZEN.read_bytes()[:9000])
    for name in ("garbage.zip", "cut.zip"):
        with pytest.raises(InputError, match="or it is damaged"):
            restore(tmp_path / name)
    restore(FROZEN)


@pytest.mark.parametrize("nameless_files", [True, False])
def test_a_killed_backup_leaves_no_hidden_copy(sealed, tmp_path, nameless_files):
    (folder := tmp_path / "backups").mkdir()
    step = "ZipFile, 'write', 20" + ("" if nameless_files else " if vars(os).pop('O_TMPFILE', 1) else 0")
    killed_at(step, "backup", folder / "a.zip")
    left = [path.name for path in folder.iterdir()]
    assert left == ([] if nameless_files and sys.platform == "linux" else ["a.zip.unfinished"])
    shiftwatch("backup", folder / "a.zip")
    assert [path.name for path in folder.iterdir()] == ["a.zip"]


@pytest.mark.parametrize("moves", [3, 5])
def test_a_killed_restore_is_not_taken_for_whole_and_can_be_run_again(moves):
    killed_at(f"pathlib.Path, 'replace', {moves}", "restore", FROZEN)
    assert "was interrupted" in shiftwatch("sets", status=2).stderr
    assert shiftwatch("restore", FROZEN, "--json")["intact"] and len(SETS.all()) == 3
