from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch

from shiftwatch.core import open_images
from shiftwatch.core.checks.shift.run import compare_sets
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.errors import TemporaryError
from shiftwatch.core.home import Home
from shiftwatch.core.networks.backbones import STRONG
from shiftwatch.core.networks.batch import Batch
from shiftwatch.core.networks.device import device
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.features import encode
from shiftwatch.core.networks.weight_files import weights_file
from shiftwatch.core.networks.weights import normalised, read_state
from tests.builders import save
from tests.core.networks.builders import BATCH, PIXELS, fundus, jpeg


def jpeg_set(folder, seeds):
    for seed in seeds:
        save(folder / f"{seed}.jpg", fundus(seed, (512, 512)))
    return open_images(folder, one_per_patient=True)


def test_features_of_another_precision_never_enter_a_test(tmp_path):
    reference, deployment = jpeg_set(tmp_path / "a", range(8)), jpeg_set(tmp_path / "b", range(8, 16))
    here, other = LocalEncoder(precision="float32"), LocalEncoder(precision="bfloat16")
    expected = compare_sets(reference, [deployment], ShiftOptions(Settings()), here)

    moved = Home.at(tmp_path / "moved")
    reference, deployment = (replace(images, home=moved) for images in (reference, deployment))
    earlier = encode(reference, other).stages
    found = compare_sets(reference, [deployment], ShiftOptions(Settings()), here)
    assert (found.pvalue, found.null_distribution) == (expected.pvalue, expected.null_distribution)
    assert not np.array_equal(earlier, encode(reference, here).stages)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")
def test_a_gpu_encodes_repeatably_and_within_its_memory():
    batch = Batch([jpeg(fundus(seed, (2048, 1536))) for seed in range(4)] * 32)
    encoder = LocalEncoder()
    first = encoder.encode(batch)
    np.testing.assert_array_equal(first, encoder.encode(batch))
    exact = LocalEncoder(precision="float32").encode(Batch(batch.originals[:4]))
    np.testing.assert_allclose(first[:4], exact, rtol=0.1, atol=0.1)
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction(2e8 / torch.cuda.get_device_properties(device()).total_memory)
    try:
        np.testing.assert_allclose(encoder.encode(batch), first, rtol=0.02, atol=0.02)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures


def test_features_are_timms_stage_means():
    plain = timm.create_model("resnet18", features_only=True).eval()
    plain.load_state_dict(read_state(weights_file("resnet18")), strict=False)
    with torch.no_grad():
        expected = torch.cat(
            [stage.mean((2, 3)) for stage in plain(normalised(torch.tensor(PIXELS)))], 1
        ).numpy()
    doubled = PIXELS.repeat(2, axis=1).repeat(2, axis=2)
    exact, fast = (LocalEncoder(precision=each).features(doubled)[:, :1024] for each in ("float32", None))
    np.testing.assert_allclose(exact, expected, atol=5e-3)
    assert np.corrcoef(fast.ravel(), expected.ravel())[0, 1] > 0.995


def test_strong_features_are_the_spread_and_mean_of_timms_blocks():
    architecture, seen = STRONG.architecture, []
    plain = timm.create_model(architecture, dynamic_img_size=True).eval()
    plain.load_state_dict(read_state(weights_file(architecture)))
    for block in plain.blocks[2:9:3]:
        block.register_forward_hook(lambda _, __, tokens: seen.append(plain.norm(tokens)[:, 1:].numpy()))
    pixels = np.stack([fundus(seed, (224, 224)) for seed in range(2)])
    with torch.no_grad():
        plain(normalised(torch.tensor(pixels)))
    expected = np.hstack([part for patches in seen for part in (patches.std(1, ddof=1), patches.mean(1))])
    np.testing.assert_allclose(
        LocalEncoder(STRONG, precision="float32").features(pixels), expected, atol=5e-3
    )


@pytest.mark.parametrize("room", [1, 0])
def test_running_out_of_memory_shrinks_the_batch_or_says_so(room, monkeypatch):
    encoder = LocalEncoder()
    expected, features = encoder.encode(BATCH), encoder.features

    def small_only(pixels):
        if len(pixels) > room:
            raise torch.OutOfMemoryError
        return features(pixels)

    monkeypatch.setattr(encoder, "features", small_only)
    with nullcontext() if room else pytest.raises(TemporaryError, match="no memory left"):
        np.testing.assert_allclose(encoder.encode(BATCH), expected, rtol=1e-5, atol=0.02)
