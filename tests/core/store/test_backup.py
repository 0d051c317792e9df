import os
import sys
import tarfile
import zipfile

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.backup import back_up, restore
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.verification import verify
from shiftwatch.core.store.workspace import Workspace
from tests.builders import noise, save, shiftwatch
from tests.core.store.helpers import killed_at, some_run
from tests.fixtures import PLAN_FORMAT_2


def test_a_backup_comes_back_whole_and_overwrites_nothing(opened, sets, example, tmp_path, monkeypatch):
    run = some_run(opened)
    before = run_pdf(opened, run), opened.trail(), sets.open(example.after_change).table
    shiftwatch("backup", tmp_path / "backup.zip")
    assert (tmp_path / "backup.zip").stat().st_mode & 0o077 == 0
    assert "is in use" in shiftwatch("restore", tmp_path / "backup.zip", status=2).stderr
    monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / "elsewhere"))
    assert shiftwatch("restore", tmp_path / "backup.zip", "--json")["intact"]
    restored = Sets(elsewhere := Workspace.open())
    images = restored.open(restored.find(example.after_change.name))
    assert (
        (run_pdf(elsewhere, run), elsewhere.trail()[:-1]) == before[:2]
        and "Exported a backup" in elsewhere.trail()[-1].action
        and images.table.equals(before[2])
        and images.pixels(0).max() > 0
    )


def test_a_backup_returns_any_name_at_any_depth(opened, tmp_path):
    top, name = os.fsdecode(b"Cl\xednica"), os.fsdecode(b"M\xfcller.png")
    with tarfile.open(tmp_path / "odd.tar", "w") as archive:
        for seed, path in enumerate((name, "d/" * 31 + "deep.png")):
            archive.add(save(tmp_path / "one.png", noise(seed)), f"{top}/{path}")
    add_path(opened, tmp_path / "odd.tar", Reading(one_per_patient=True))
    back_up(opened, tmp_path / "backup.zip")
    restore(elsewhere := Workspace.open(tmp_path / "elsewhere"), tmp_path / "backup.zip")
    images = Sets(elsewhere).open(Sets(elsewhere).find("odd.tar"))
    assert (
        verify(elsewhere).problems == [] and [images.pixels(row).shape for row in (0, 1)] == [(32, 32, 3)] * 2
    )


def test_a_damaged_backup_restores_nothing(opened, tmp_path):
    with zipfile.ZipFile(tmp_path / "garbage.zip", "w") as archive:
        archive.writestr("history.duckdb", "garbage")
    (tmp_path / "cut.zip").write_bytes(PLAN_FORMAT_2.read_bytes()[:9000])
    for name in ("garbage.zip", "cut.zip"):
        with pytest.raises(InputError, match="or it is damaged"):
            restore(opened, tmp_path / name)
    restore(opened, PLAN_FORMAT_2)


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
def test_a_killed_restore_is_not_taken_for_whole_and_can_be_run_again(sets, moves):
    killed_at(f"pathlib.Path, 'replace', {moves}", "restore", PLAN_FORMAT_2)
    assert "was interrupted" in shiftwatch("sets", status=2).stderr
    assert shiftwatch("restore", PLAN_FORMAT_2, "--json")["intact"] and len(sets.all()) == 3
