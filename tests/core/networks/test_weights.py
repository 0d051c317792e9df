import os
import pickle

import pytest
import torch
from safetensors.torch import save_file

from shiftwatch.core import InputError
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.weights import weights_file
from tests.builders import folder_of, shiftwatch
from tests.core.networks.builders import BATCH


def test_offline_needs_local_weights_and_says_so(tmp_path):
    sets = folder_of(tmp_path / "a", 6), folder_of(tmp_path / "b", 6, seed=1)
    offline = {k: v for k, v in os.environ.items() if k not in ("SHIFTWATCH_WEIGHTS", "HF_HUB_CACHE")}
    offline |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert "SHIFTWATCH_WEIGHTS" in shiftwatch("test", *sets, status=2, env=offline).stderr
    local = offline | {"SHIFTWATCH_WEIGHTS": str(weights_file("resnet18"))}
    assert 0 < shiftwatch("test", *sets, "--json", env=local)["pvalue"] <= 1


def test_foreign_weights_are_refused_and_pickles_never_run(tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (tmp_path / "trap.pt").write_bytes(pickle.dumps(Trap(), protocol=2))
    save_file({"other": torch.zeros(1)}, tmp_path / "other.safetensors")
    for name, message in (("trap.pt", "never opened"), ("other.safetensors", "does not fit")):
        monkeypatch.setenv("SHIFTWATCH_WEIGHTS", str(tmp_path / name))
        with pytest.raises(InputError, match=message):
            LocalEncoder().encode(BATCH)
    assert not (tmp_path / "sprung").exists()
