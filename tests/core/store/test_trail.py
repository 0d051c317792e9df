from shiftwatch.core.store.verification import verify
from tests.builders import shiftwatch
from tests.core.store.helpers import each_damage


def test_a_damaged_head_is_named_and_its_loss_is_recorded(opened, sealed):
    for _ in each_damage(sealed / "trail.head"):
        assert "trail.head" in verify(opened).problems[0]
    (sealed / "trail.head").write_bytes(b"")
    assert "Delete it" in shiftwatch("rename", "Women", "Others", status=2).stderr
    (sealed / "trail.head").unlink()
    shiftwatch("rename", "Women", "Others")
    assert verify(opened).problems == [] and "trail.head missing" in opened.trail()[-2].action
