import cv2
import numpy as np
import pytest

from shiftwatch.core import open_images
from shiftwatch.core.cases.image_set import decoded_alike
from tests.builders import dicom, save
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


SIGNED = RAMP.astype(np.int16) * 2


def beside(folder, odd, **tags):
    """A clean image alone, and beside an odd one."""
    dicom(folder / "clean.dcm", SIGNED, Modality="NM")
    alone = pixels_by_name(folder)["clean.dcm"]
    dicom(folder / "odd.dcm", odd, Modality="NM", **tags)
    found = pixels_by_name(folder)
    np.testing.assert_array_equal(found["clean.dcm"], alone)
    assert alone.min() == 0 and alone.max() == pytest.approx(510 / 511)
    return found["odd.dcm"][..., 0]


@pytest.mark.parametrize("value", [-3, -30000, 30000])
def test_one_stray_pixel_changes_no_image(folder, value):
    odd = SIGNED.copy()
    odd[3, 100] = value
    assert beside(folder, odd)[0, 128] == pytest.approx(256 / 511)


@pytest.mark.parametrize(
    ("value", "tags"),
    [
        (-32768, {"PixelPaddingValue": -32768}),
        (-32768, {}),
        (-2000, {}),
        (30000, {"PixelPaddingValue": 30000}),
        (30000, {"PixelPaddingValue": 32767, "PixelPaddingRangeLimit": 20000}),
    ],
)
def test_padding_is_black_and_changes_no_image(folder, value, tags):
    odd = SIGNED.copy()
    odd[:6] = value
    shown = beside(folder, odd, **tags)
    assert not shown[:6].any() and shown[8, 128] == pytest.approx(256 / 511)


def test_values_that_are_truly_signed_keep_their_lower_half(folder):
    dicom(folder / "phase.dcm", SIGNED * 8 - 2048, Modality="MR")
    np.testing.assert_allclose(pixels_by_name(folder)["phase.dcm"][0, [0, 128], 0], [0, 0.5], atol=1e-3)


def test_one_file_of_another_depth_is_named_and_darkens_no_other(folder):
    for number in range(6):
        save(folder / f"{number}.png", RAMP.astype(np.uint16) * (15 if number else 250) + number)
    images = open_images(folder)
    assert images.pixels(1).max() == pytest.approx(3826 / 4095)
    assert "cut off at its white: 0.png" in images.notices[0]
