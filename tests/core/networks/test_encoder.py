from dataclasses import replace

import numpy as np
import pytest
import timm
import torch

from shiftwatch.core import open_images
from shiftwatch.core.checks.shift.run import compare_sets
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.home import Home
from shiftwatch.core.networks.batch import Batch
from shiftwatch.core.networks.device import array, device, tensor
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.features import encode
from shiftwatch.core.networks.weights import normalised, read_state, weights_file
from tests.builders import save
from tests.core.networks.builders import BATCH, PIXELS, fundus, jpeg


def jpeg_set(folder, seeds):
    for seed in seeds:
        save(folder / f"{seed}.jpg", fundus(seed, (512, 512)))
    return open_images(folder, one_per_patient=True)


@pytest.mark.parametrize("elsewhere", [{"precision": torch.bfloat16}, {"device_decoding": True}])
def test_features_of_another_precision_or_decoder_never_enter_a_test(elsewhere, tmp_path):
    reference, deployment = jpeg_set(tmp_path / "a", range(8)), jpeg_set(tmp_path / "b", range(8, 16))
    plain = {"precision": torch.float32, "device_decoding": False}
    here, other = LocalEncoder(**plain), LocalEncoder(**plain | elsewhere)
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
    exact = LocalEncoder(precision=torch.float32, device_decoding=False).encode(Batch(batch.originals[:4]))
    np.testing.assert_allclose(first[:4], exact, rtol=0.1, atol=0.1)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(6e8 / torch.cuda.get_device_properties(device()).total_memory)
    try:
        np.testing.assert_allclose(encoder.encode(batch), first, rtol=0.02, atol=0.02)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert encoder.batch_size < 128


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
