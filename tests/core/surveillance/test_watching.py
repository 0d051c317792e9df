import pytest

from shiftwatch.core import InputError, open_images, watch
from tests.builders import folder_of


def test_a_past_verdict_never_changes(tmp_path):
    reference = open_images(folder_of(tmp_path / "r", 30))
    batches = [
        open_images(folder_of(tmp_path / str(n), 10, seed=n, level=128 + 60 * (n > 2))) for n in range(1, 5)
    ]
    whole = watch(reference, batches)
    assert whole.alarm.equals(whole.pvalue <= whole.alarm_line)
    assert whole.alarm[2:].all() and whole.likely_start[3] == 3
    for months in (2, 3):
        assert watch(reference, batches[:months]).equals(whole[:months])
    with pytest.raises(InputError, match="horizon"):
        watch(reference, batches, horizon=0)
