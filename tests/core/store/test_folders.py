import errno
from contextlib import contextmanager

import pytest

from shiftwatch.core.cache import content_cache
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.verification import verify
from shiftwatch.core.store.workspace import Workspace
from tests.builders import everything_in, folder_of, shiftwatch
from tests.core.store.helpers import BATCH, each_damage, killed_at


def test_a_change_that_the_trail_cannot_record_is_undone(opened, sets, tmp_path, monkeypatch):
    stored = add_path(opened, folder_of(tmp_path / "a", 6), Reading())
    trail = opened.trail()

    @contextmanager
    def on_a_full_disk(workspace, kind, changing=Workspace.changing):
        with changing(workspace, kind) as change:
            yield change
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Workspace, "changing", on_a_full_disk)
    for change in (
        lambda: sets.rename(stored, "renamed"),
        lambda: sets.delete(stored),
        lambda: add_path(opened, folder_of(tmp_path / "b", 6, seed=1), Reading()),
    ):
        with pytest.raises(OSError, match="No space"):
            change()
        assert sets.all() == [stored] and opened.trail() == trail


@pytest.mark.parametrize(
    "name",
    [
        "description.json",
        "contents.json",
        *(f"{n}.parquet" for n in ("images", "headers", "skipped", "cells")),
    ],
)
def test_a_damaged_set_is_named_blocks_no_other_and_can_be_mended_or_deleted(opened, sets, sealed, name):
    for _ in each_damage(sealed / BATCH / name):
        [problem] = verify(opened).problems
        assert BATCH in problem and name in problem and "shiftwatch restore" in problem
        with pytest.raises(OSError, match=f"february.zip.*{name}.*shiftwatch restore"):
            sets.open(sets.find("february.zip"))
        assert len(sets.open(sets.find("Women"))) == 21
    assert verify(opened).problems == []
    digest = sets.open(sets.find("february.zip")).records["digest"][0].encode()
    with content_cache(opened.home) as cache:
        cache.put([(digest.decode(), "features", b"")])
    (sealed / BATCH / name).write_bytes(b"")
    shiftwatch("delete", "february.zip")
    assert verify(opened).problems == [] and digest not in everything_in(sealed)


@pytest.mark.parametrize(
    ("step", "recorded"), [("workspace, 'append', 0", False), ("workspace, 'write_whole', 0", True)]
)
@pytest.mark.parametrize("command", ["rename", "subset", "delete"])
def test_a_killed_change_is_whole_or_absent_and_never_looks_like_tampering(
    opened, sets, sealed, command, step, recorded
):
    arguments, after = {
        "rename": (["Women", "New"], {"New"}),
        "subset": (["Women", "New", "--where", "label=no"], {"Women", "New"}),
        "delete": (["Women"], set()),
    }[command]
    killed_at(step, command, *arguments)
    assert verify(opened).problems == []
    assert {each.name for each in sets.all()} - {"Reference", "february.zip"} == (
        after if recorded else {"Women"}
    )
