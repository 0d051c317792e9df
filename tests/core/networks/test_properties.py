import numpy as np
import pytest
import torch
from PIL import Image

from shiftwatch.core import open_images
from shiftwatch.core.cases.network_input import network_input
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.networks.backbones import MEASURED
from shiftwatch.core.networks.properties import measure


def measured(pixels):
    values = measure(torch.tensor(np.array(pixels)).permute(2, 0, 1)[None])[0].tolist()
    return dict(zip(MEASURED, values, strict=True))


def test_a_picture_worked_out_by_hand_with_its_black_border_left_out():
    pixels = np.zeros((256, 256, 3), np.uint8)
    pixels[64:192, 64:192] = 199, 99, 49
    found = measured(pixels)
    assert found["brightness"] == pytest.approx(0.299 * 199 + 0.587 * 99 + 0.114 * 49)
    assert (found["redness"], found["blueness"]) == pytest.approx((2, 0.5))
    assert found["contrast"] < 1e-3 and found["noise"] < 1e-3


def test_noise_is_measured_in_proportion():
    grains = np.random.default_rng(0).normal(size=(256, 256, 1)).repeat(3, axis=2)
    weak, strong = (measured((128 + spread * grains).round().astype(np.uint8))["noise"] for spread in (5, 20))
    # The mean root of a standard normal's size is 0.8222.
    assert (weak, strong) == pytest.approx((5 * 0.8222**2, 20 * 0.8222**2), rel=0.04)


def test_blur_lowers_the_sharpness_of_real_images(data):
    images = open_images(data / "flowers", one_per_patient=True)
    for row in range(10):
        picture = Image.fromarray(network_input(images, row, 256))
        blurred = Corruption("blur", (1.5,))(picture, None)
        assert measured(blurred)["sharpness"] < 0.9 * measured(picture)["sharpness"]
