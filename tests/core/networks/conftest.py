import numpy as np
import pytest
import torch

from shiftwatch.core import open_images
from tests.builders import noise, save
from tests.core.networks.builders import SIZE


@pytest.fixture
def shared_encodings():
    """None here, where the network itself is tested."""


@pytest.fixture
def images(tmp_path):
    for number in range(7):
        save(tmp_path / "a" / f"{number}.png", noise(number, 30 * number + 40, SIZE))
    return open_images(tmp_path / "a")


@pytest.fixture
def pixels(images):
    return torch.tensor(np.stack([images.pixels(row) for row in range(7)])).permute(0, 3, 1, 2)
