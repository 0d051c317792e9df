import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from shiftwatch.core import InputError, open_images
from shiftwatch.core.cases.network_input import network_input
from shiftwatch.core.cases.pixels import original, recent
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.cases.pixels.decode import decode
from shiftwatch.core.cases.pixels.original import Original
from shiftwatch.core.networks.batch import Batch
from shiftwatch.core.networks.device import array, tensor
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.features import encode
from shiftwatch.core.networks.weights import normalised, read_state, weights_file
from tests.builders import folder_of, noise, save, shiftwatch

PIXELS = np.stack([noise(seed, size=160) for seed in range(4)])
BATCH = Batch([Original(pixels) for pixels in PIXELS])


class Counting(LocalEncoder):
    seen = 0

    def encode(self, batch):
        self.seen += len(batch.originals)
        return super().encode(batch)


def test_features_are_timms_stage_means():
    plain = timm.create_model("resnet18", features_only=True).eval()
    plain.load_state_dict(read_state(weights_file("resnet18")), strict=False)
    with torch.no_grad():
        expected = torch.cat(
            [stage.mean((2, 3)) for stage in plain(normalised(torch.tensor(PIXELS)))], 1
        ).numpy()
    pictures = tensor(PIXELS).permute(0, 3, 1, 2)
    exact, fast = (array(LocalEncoder(precision=p).stage_means(pictures)) for p in (torch.float32, None))
    np.testing.assert_allclose(exact, expected, atol=5e-3)
    assert np.corrcoef(fast.ravel(), expected.ravel())[0, 1] > 0.995


def test_each_image_is_encoded_once_for_each_pipeline(tmp_path):
    images, encoder = open_images(folder_of(tmp_path / "a", 3)), Counting(precision=torch.float32)
    first = encode(images, encoder)
    again = encode(open_images(folder_of(tmp_path / "copy", 3)), encoder)
    assert encoder.seen == 3
    np.testing.assert_array_equal(first.stages, again.stages)
    encode(images, encoder, crop=True)
    assert encoder.seen == 6
    other = Counting(precision=torch.bfloat16)
    encode(images, other)
    assert other.seen == 3


def test_a_large_picture_is_decoded_once_for_all_its_corruptions(tmp_path, monkeypatch):
    save(tmp_path / "a" / "large.png", noise(0, size=1500))
    images, decoded = open_images(tmp_path / "a"), []
    monkeypatch.setattr(original, "decode", lambda *a, **k: decoded.append(1) or decode(*a, **k))
    faults = [images.with_corruption(Corruption("blur", (radius,))) for radius in (1, 2, 3)]
    after_scan = [network_input(each, 0, 256, crop=False) for each in faults]
    assert not decoded
    recent.forget_all()
    np.testing.assert_array_equal([network_input(each, 0, 256, crop=False) for each in faults], after_scan)
    assert len(decoded) == 1


def test_the_number_of_workers_changes_nothing(tmp_path, monkeypatch):
    results = []
    for workers in (1, 3):
        encoder = LocalEncoder()
        encoder.batches_at_once = workers
        monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / str(workers)))
        results.append(encode(open_images(folder_of(tmp_path / "a", 20)), encoder).stages)
    np.testing.assert_array_equal(*results)


def test_running_out_of_memory_shrinks_the_batch():
    encoder = LocalEncoder()
    expected, forward = encoder.encode(BATCH), encoder._network.forward_intermediates

    def small_only(batch, **options):
        if len(batch) > 1:
            raise torch.OutOfMemoryError
        return forward(batch, **options)

    encoder._network.forward_intermediates = small_only
    np.testing.assert_allclose(encoder.encode(BATCH), expected, atol=0.02)
    assert encoder.batch_size == 1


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


def test_compute_modules_import_without_the_dashboard_or_the_store():
    blocked = "import sys; sys.modules.update(streamlit=None, duckdb=None, typst=None, pydicom=None, distributed=None);"
    subprocess.run([sys.executable, "-c", blocked + "from shiftwatch.core import *"], check=True)
