from pathlib import Path

import pytest

from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.plans import find_plan
from tests.core.store.helpers import each_damage


@pytest.mark.parametrize("name", ["description.json", "contents.json", "weights/red.onnx"])
def test_a_damaged_model_is_refused(opened, sets, models, sealed, name):
    for _ in each_damage(sealed / "models/f814fc6aac2" / name):
        assert Path(name).name in verify(opened).problems[0]
        with pytest.raises(OSError, match="The model 'red' .* is damaged"):
            models.load(models.find("red"))
        with pytest.raises(OSError, match="The model 'red' .* is damaged"):
            add_batches(opened, find_plan(opened, "Everyone"), sets.find("february.zip"))
    assert verify(opened).problems == []
