import shutil

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.cli.common import stored_named
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.subsets import make_subset
from tests.builders import folder_of, noise, save, shiftwatch
from tests.core.store.helpers import shift_run


def test_a_removed_folder_gives_a_clear_message(opened, tmp_path):
    stored = [add_path(opened, folder_of(tmp_path / str(seed), 6, seed=seed), Reading()) for seed in (0, 1)]
    shutil.rmtree(tmp_path / "1")
    with pytest.raises(InputError, match="no longer in .*Put the folder back"):
        shift_run(opened, *stored)


def relabel(table):
    table.write_text(table.read_text().replace("North", "South"))


def swap_folder(folder):
    other = folder_of(folder.with_name("other"), 6, level=60, site="North")
    shutil.rmtree(folder)
    other.rename(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: save(folder / "secret0x001_0.png", noise(99)), "secret0x001_0.png was changed"),
        (lambda folder: (folder / "secret0x001_0.png").unlink(), "secret0x001_0.png is missing"),
        (lambda folder: save(folder / "more" / "new.png", noise(99)), "more/new.png is new"),
        (lambda folder: save(folder / "cut.png", noise(99)), "cut.png was changed"),
        (lambda folder: relabel(folder / "table.csv"), "its table table.csv was changed"),
        (lambda folder: (folder / "table.csv").rename(folder / "v2.csv"), "v2.csv is new"),
        (swap_folder, "was changed"),
    ],
)
@pytest.mark.parametrize("has_stamps", [True, False])
def test_a_set_whose_files_changed_is_refused_by_name(opened, sets, tmp_path, change, message, has_stamps):
    folder = folder_of(tmp_path / "a", 6, site="North")
    (folder / "cut.png").write_bytes(b"")
    whole = add_path(opened, folder, Reading())
    make_subset(sets, whole, "part", {"site": ["North"]})
    if not has_stamps:  # As in format 2.
        next(sets.folder(whole).glob("stamps.*")).unlink()
    change(folder)
    for name in ("a", "part"):
        with pytest.raises(InputError, match=f"files of 'a' have changed.*{message}"):
            stored_named(opened, name)
    assert stored_named(opened, add_path(opened, folder, Reading()).name).name == "a (2)"


def test_commands_refuse_a_set_whose_separate_table_changed(opened, tmp_path):
    table = (folder_of(tmp_path / "a", 6, site="North") / "table.csv").rename(tmp_path / "table.csv")
    add_path(opened, tmp_path / "a", Reading(), tables=[table])
    relabel(table)
    for command in (["test", "a", "a"], ["inspect", "a"], ["subset", "a", "b", "--where", "site=North"]):
        assert "its table table.csv was changed" in shiftwatch(*command, status=2).stderr


def test_the_same_files_with_new_dates_or_a_note_beside_them_are_no_change(opened, tmp_path):
    folder = folder_of(tmp_path / "a", 6)
    (folder / "cut.png").write_bytes(b"")
    stored = add_path(opened, folder, Reading())
    shutil.copytree(folder.rename(tmp_path / "moved"), folder, copy_function=shutil.copyfile)
    for name in ("report.pdf", "routes.csv"):
        (folder / name).write_text("Written by a person")
    assert stored_named(opened, "a") == stored
    shutil.rmtree(folder)
    assert stored_named(opened, "a") == stored
