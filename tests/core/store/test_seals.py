import hashlib
import shutil

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from tests.builders import folder_of


def test_a_seal_confirms_no_guess_at_a_deleted_set(opened, sets, tmp_path):
    folder, seals = folder_of(tmp_path / "a", 6), set()
    stored = add_path(opened, folder, Reading())
    digests = {hashlib.sha256(path.read_bytes()).hexdigest() for path in sets.folder(stored).iterdir()}
    for _ in range(2):  # The same bytes, description included, are sealed anew.
        shutil.copytree(sets.folder(stored), staging := tmp_path / "again")
        seals.add([entry for entry in opened.trail() if entry.kind == "image set"][-1].value)
        sets.delete(stored)
        sets.publish(stored, staging)
    history = (tmp_path / "workspace" / "history.duckdb").read_bytes().decode("latin-1") + str(opened.trail())
    assert len(seals) == 2 and not any(digest in history for digest in (*digests, stored.content))
