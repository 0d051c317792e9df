from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn

from shiftwatch.core import open_images
from shiftwatch.core.cases.thumbnails import with_heat
from shiftwatch.core.checks.attention.maps import map_of
from shiftwatch.core.checks.attention.result import CAM_METHODS
from shiftwatch.core.networks.model_settings import ModelSettings
from shiftwatch.core.networks.models import Model
from tests.builders import folder_of, save

UNIT = {"mean": (0.0,) * 3, "std": (1.0,) * 3}


@pytest.fixture
def images(tmp_path):
    return open_images(folder_of(tmp_path / "a", 6, score=0.5))


def brightness_network(signs):
    network = nn.Sequential(
        nn.Conv2d(3, 1, 4, 4), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(1, len(signs))
    )
    for parameter, value in zip(
        network.parameters(), (0.02, 0, torch.tensor(signs)[:, None], 0), strict=True
    ):
        parameter.data[:] = value
    return network.requires_grad_(False)


class Wrapped(Model):
    def __init__(self, network, **settings):
        super().__init__("Test", ModelSettings("timm", "x", ("no", "yes"), 64, **UNIT, **settings), "")
        self.network = network

    def network_for(self, images, row):
        return self.network


@pytest.fixture
def spot(tmp_path):
    """A wide picture, a dim disc in it, and a bright spot at x = 330, y = 60."""
    y, x = np.mgrid[:200, :500]
    pixels = 30 * (np.hypot(x - 300, y - 100) < 95) + 220 * (np.hypot(x - 330, y - 60) < 14)
    return open_images(save(tmp_path / "spot" / "a.png", pixels.astype(np.uint8)).parent)


@pytest.mark.parametrize("method", CAM_METHODS)
@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("signs", [(-1.0, 1.0), (1.0,)], ids=["two outputs", "one sigmoid"])
def test_overlays_of_a_frozen_network_align_with_the_original(spot, method, crop, signs):
    view = map_of(Wrapped(brightness_network(signs), crop=crop), spot, 0, method, "yes")
    green = np.asarray(with_heat(Image.new("RGB", (500, 200)), view.heat, 1))[..., 1]
    y, x = np.argwhere(green >= green.max() - 5).mean(0)
    assert abs(x - 330) < 16 and abs(y - 60) < 10


def test_only_negative_evidence_gets_a_plain_message(spot):
    view = map_of(Wrapped(brightness_network((-1.0, 1.0))), spot, 0, "gradcam", "no")
    assert view.heat is None and "nothing here speaks for this class" in view.caption


def test_threads_that_share_a_model_get_their_own_maps(images):
    torch.manual_seed(0)
    model = Wrapped(timm.create_model("resnet10t", num_classes=2).eval())
    model.settings = replace(model.settings, size=128)
    alone = [map_of(model, images, row, "gradcam", None) for row in range(6)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda row: map_of(model, images, row, "gradcam", None), range(6))) == alone
    assert len({str(view.heat and view.heat.grid) for view in alone}) > 1
