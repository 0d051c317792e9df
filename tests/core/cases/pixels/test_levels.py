import cv2
import numpy as np
import pytest

from shiftwatch.core import open_images
from shiftwatch.core.cases.image_set import decoded_alike
from tests.builders import save
from tests.core.cases.pixels.builders import RAMP, pixels_by_name


@pytest.mark.parametrize("channels", [1, 3])
def test_twelve_bit_values_are_neither_black_nor_stretched(folder, channels):
    for name, peak in (("bright.png", 4000), ("dim.png", 1000)):
        cv2.imwrite(str(folder / name), np.dstack([(RAMP / 255 * peak).astype(np.uint16)] * channels))
    found = pixels_by_name(folder)
    assert found["bright.png"].max() == pytest.approx(4000 / 4095)
    assert found["dim.png"].max() == pytest.approx(1000 / 4095)


def test_two_sets_share_one_white(tmp_path):
    for name, peak in (("a", 60000), ("b", 3750)):
        save(tmp_path / name / "x.png", (RAMP / 255 * peak).astype(np.uint16))
    first, second = decoded_alike(open_images(tmp_path / "a"), open_images(tmp_path / "b"))
    assert first.pixels(0).max() / second.pixels(0).max() == pytest.approx(16)
