"""The route that a GPU takes. It runs on a CPU too, so that only the last test needs a GPU."""

import io

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image

from shiftwatch.core import open_images
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.cases.pixels.original import Original
from shiftwatch.core.checks.shift.run import compare_sets
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.example.fundus import Eye, photograph
from shiftwatch.core.networks.batch import Batch
from shiftwatch.core.networks.device import array, device
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.features import encode
from tests.builders import save


def fundus(seed, size):
    eye = Eye(seed, pigment=0.5, grade=seed % 5, age=50, right=True)
    pixels = photograph(eye, np.random.default_rng(seed), poor=False, new_camera=False)
    return Image.fromarray(pixels).resize(size)


def jpeg(picture, orientation=1, **options):
    exif, written = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    picture.save(written, "JPEG", quality=95, exif=exif, **options)
    return Original(written.getvalue(), "1", shortcut=True)


@pytest.mark.parametrize(
    "options",
    [{}, {"crop": True}, {"corruption": Corruption("noise", (20,))}],
    ids=["plain", "crop", "noise"],
)
def test_the_devices_decoder_gives_pillows_pictures(options):
    wide = fundus(0, (700, 530))
    wide.paste("white", (100, 100, 260, 200))
    originals = [
        *(jpeg(wide, orientation) for orientation in range(1, 9)),
        *(jpeg(wide.convert(mode)) for mode in ("L", "CMYK")),
        jpeg(wide, progressive=True),
        jpeg(wide.resize((90, 60))),
    ]
    batch = Batch(originals, **options)
    gaps = np.abs(array(batch.decoded_on_device()).astype(float) - array(batch.decoded_by_pillow()))
    assert gaps.mean(axis=(1, 2, 3)).max() < 1.5


def test_a_file_that_the_devices_decoder_refuses_takes_no_other_with_it():
    good = jpeg(fundus(0, (512, 512)))
    written = io.BytesIO()
    fundus(1, (512, 512)).save(written, "PNG")
    mixed = Batch([good, Original(written.getvalue(), "2", shortcut=True)])
    pictures = array(mixed.decoded_on_device())
    np.testing.assert_array_equal(pictures[0], array(Batch([good]).decoded_on_device())[0])
    np.testing.assert_array_equal(pictures[1], array(mixed.decoded_by_pillow())[1])


def jpeg_set(folder, seeds):
    for seed in seeds:
        save(folder / f"{seed}.jpg", fundus(seed, (512, 512)))
    return open_images(folder, one_per_patient=True)


@pytest.mark.parametrize("elsewhere", [{"precision": torch.bfloat16}, {"device_decoding": True}])
def test_features_of_another_precision_or_decoder_never_enter_a_test(elsewhere, tmp_path, monkeypatch):
    reference, deployment = jpeg_set(tmp_path / "a", range(8)), jpeg_set(tmp_path / "b", range(8, 16))
    plain = {"precision": torch.float32, "device_decoding": False}
    here, other = LocalEncoder(**plain), LocalEncoder(**plain | elsewhere)
    expected = compare_sets(reference, deployment, Settings(), here)

    monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / "moved"))
    earlier = encode(reference, other).stages
    found = compare_sets(reference, deployment, Settings(), here)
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
