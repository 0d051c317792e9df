import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image
from pydicom.pixels import convert_color_space

from shiftwatch.core import open_images
from shiftwatch.core.cases.network_input import network_input
from shiftwatch.core.cases.thumbnails import thumbnail
from tests.builders import dicom, save
from tests.core.cases.pixels.builders import RAMP, pixels_by_name

RED = np.tile(np.array([255, 0, 0], dtype=np.uint8), (16, 16, 1))


def test_one_ramp_at_every_depth_and_byte_order(folder):
    deep = RAMP.astype(np.uint16) * 257
    save(folder / "8.png", RAMP)
    save(folder / "16.png", deep)
    save(folder / "big-endian.tif", Image.frombytes("I;16B", (256, 16), deep.astype(">u2").tobytes()))
    cv2.imwrite(str(folder / "colour.png"), np.dstack([deep] * 3))
    save(folder / "float.tif", RAMP / np.float32(255))
    found = pixels_by_name(folder)
    assert len(found) == 5
    for pixels in found.values():
        assert pixels.dtype == np.float32
        np.testing.assert_allclose(pixels, np.dstack([RAMP / 255] * 3), atol=1 / 255)


def test_red_in_every_colour_model(folder):
    red = Image.fromarray(RED)
    save(folder / "palette.png", red.convert("P"))
    save(folder / "cmyk.tif", red.convert("CMYK"))
    save(folder / "cmyk.jpg", red.convert("CMYK"))
    dicom(folder / "rgb.dcm", RED, "RGB")
    dicom(folder / "ybr.dcm", convert_color_space(RED, "RGB", "YBR_FULL"), "YBR_FULL_422")
    tables = {}
    for colour, value in (("Red", 65535), ("Green", 0), ("Blue", 0)):
        tables[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tables[f"{colour}PaletteColorLookupTableData"] = np.full(256, value, "<u2").tobytes()
    dicom(folder / "palette.dcm", np.ones((16, 16), np.uint8), "PALETTE COLOR", **tables)
    found = pixels_by_name(folder)
    assert len(found) == 6
    for pixels in found.values():
        np.testing.assert_allclose(pixels, RED / 255, atol=0.02)


def test_transparent_pixels_are_black(folder):
    save(folder / "a.png", np.dstack([RED, np.tile(np.repeat([0, 255], 8), (16, 1)).astype(np.uint8)]))
    assert pixels_by_name(folder)["a.png"][0, :, 0].tolist() == [0] * 8 + [1] * 8


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, 1)])
def test_exif_orientation_is_applied_everywhere(folder, suffix, orientation, quarter_turns):
    upright = np.zeros((600, 800, 3), np.uint8)
    upright[:300, :400] = 255
    exif = Image.Exif()
    exif[274] = orientation
    save(folder / f"a.{suffix}", np.rot90(upright, quarter_turns), exif=exif)
    images = open_images(folder)
    assert np.abs(images.pixels(0) - upright / 255).mean() < 0.01
    assert (images.records.width[0], images.records.height[0]) == (800, 600)
    small = cv2.imdecode(np.frombuffer(thumbnail(images, 0), np.uint8), 1)
    for picture in (network_input(images, 0, 256), small):
        assert picture[60:120, :120].mean() > 240
        assert picture[140:].mean() < 10


def test_a_mammogram_passes_and_a_pixel_bomb_does_not(folder):
    save(folder / "mammogram.png", np.tile(RAMP, (450, 28)), compress_level=1)
    header = b"IHDR" + struct.pack(">IIBBBBB", 13000, 13000, 8, 0, 0, 0, 0)
    small = save(folder / "bomb.png", RAMP).read_bytes()
    (folder / "bomb.png").write_bytes(
        small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    )
    images = open_images(folder)
    assert images.records.width[0] * images.records.height[0] > 50e6
    assert "150 megapixels" in images.skipped.reason[0]
