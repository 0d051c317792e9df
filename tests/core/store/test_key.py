import pytest

from shiftwatch.core.store.verification import verify
from tests.builders import folder_of, shiftwatch
from tests.core.store.helpers import each_damage


def test_a_damaged_key_is_refused_until_no_set_rests_on_it(opened, sets, sealed, tmp_path):
    for _ in each_damage(sealed / "patient.key"):
        assert "patient.key" in verify(opened).problems[0]
        with pytest.raises(OSError, match="patient.key.*shiftwatch restore"):
            sets.open(sets.find("Reference"))
    assert verify(opened).problems == []
    (sealed / "patient.key").write_bytes(b"")
    for name in ("Reference", "february.zip"):
        sets.delete(sets.find(name))
    shiftwatch("add", folder_of(tmp_path / "a", 6))
    assert verify(opened).problems == []
