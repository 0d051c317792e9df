import shutil
import struct
import zlib

import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom.pixels import convert_color_space

from shiftwatch.core import open_images
from shiftwatch.core.cases.image_set import decoded_alike
from shiftwatch.core.cases.network_input import fundus_square, network_input
from shiftwatch.core.cases.thumbnails import thumbnail
from shiftwatch.core.networks.default_encoder import default_encoder
from shiftwatch.core.networks.features import encode
from tests.builders import dicom, noise, save

RAMP = np.tile(np.arange(256, dtype=np.uint8), (16, 1))
RED = np.tile(np.array([255, 0, 0], dtype=np.uint8), (16, 16, 1))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    return tmp_path / "images"


def pixels_by_name(folder):
    images = open_images(folder)
    assert images.skipped.empty, images.skipped.values
    return {file: images.pixels(row) for row, file in enumerate(images.table.file)}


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


def test_lossless_containers_give_the_same_features(folder):
    picture = noise(0, size=600)
    for name in ("a.png", "b.bmp", "c.TIFF", "d.webp"):
        save(folder / name, picture, lossless=True)
    save(folder / "png-called.jpg", Image.fromarray(picture).convert("RGBA"), format="PNG")
    dicom(folder / "no extension", picture, "RGB")
    images = open_images(folder)
    features = encode(images, default_encoder()).stages
    assert len(features) == 6
    assert images.records.picture.nunique() == 1
    np.testing.assert_allclose(features, np.tile(features[0], (6, 1)), atol=1e-5)


def test_a_jpeg_and_its_png_copy_get_the_same_features_when_compared(tmp_path):
    jpeg = save(tmp_path / "a" / "x.jpg", noise(0, size=600))
    save(tmp_path / "b" / "x.png", Image.open(jpeg))
    sets = decoded_alike(open_images(tmp_path / "a"), open_images(tmp_path / "b"))
    first, second = (encode(images, default_encoder()).stages for images in sets)
    np.testing.assert_array_equal(first, second)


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
    for picture in (network_input(images, 0, 256, crop=False), small):
        assert picture[60:120, :120].mean() > 240
        assert picture[140:].mean() < 10


@pytest.mark.parametrize("window", [{}, {"WindowCenter": 2048, "WindowWidth": 4096}])
def test_monochrome1_equals_monochrome2(folder, window):
    values = RAMP.astype(np.uint16) * 12
    dicom(folder / "2.dcm", values, "MONOCHROME2", 12, **window)
    dicom(folder / "1.dcm", 4095 - values, "MONOCHROME1", 12, **window)
    for pixels in pixels_by_name(folder).values():
        np.testing.assert_allclose(pixels[..., 0], values / 4095, atol=1e-4)


def test_rescale_and_window_worked_by_hand(folder):
    stored = np.array([[0, 974, 1024, 1074, 3000]], dtype=np.uint16)
    tags = {"RescaleSlope": 1, "RescaleIntercept": -1024, "WindowCenter": 0.5, "WindowWidth": 201}
    dicom(folder / "ct.dcm", stored, bits=12, **tags)
    np.testing.assert_allclose(pixels_by_name(folder)["ct.dcm"][0, :, 0], [0, 0.25, 0.5, 0.75, 1], atol=1e-6)


def test_a_multi_frame_file_is_its_middle_frame(folder):
    dicom(folder / "cine.dcm", np.stack([RAMP // 4, RAMP // 2, RAMP]))
    assert pixels_by_name(folder)["cine.dcm"].max() == pytest.approx(127 / 255)


def test_every_public_dicom_file_opens_with_visible_content(data):
    found = pixels_by_name(data / "dicom")
    assert len(found) == 16
    for name, pixels in found.items():
        assert pixels.min() >= 0 and 0.5 < pixels.max() <= 1 and pixels.std() > 0.04, name
    # pydicom's own test values for this file.
    np.testing.assert_allclose(found["SC_ybr_full_uncompressed.dcm"][5, 50] * 255, (254, 0, 0), atol=1)


def test_damaged_compressed_dicom_is_listed_and_ends_nothing(data, folder):
    rng = np.random.default_rng(0)
    for name in ("JPEG-LL", "JPGLosslessP14SV1_1s_1f_8b", "JLSL_16_15_1_1F", "US1_J2KI", "OBXXXX1A_rle"):
        whole = (data / "dicom" / f"{name}.dcm").read_bytes()
        (folder / f"{name}-cut.dcm").write_bytes(whole[: len(whole) * 3 // 4])
        dataset = pydicom.dcmread(data / "dicom" / f"{name}.dcm")
        frame = next(pydicom.encaps.generate_frames(dataset.PixelData, number_of_frames=1))
        for trial in range(12):
            broken = np.frombuffer(frame, np.uint8).copy()
            broken[rng.integers(2, 70, 3)] = rng.integers(0, 256, 3)
            dataset.PixelData = pydicom.encaps.encapsulate([broken.tobytes()])
            dataset.save_as(folder / f"{name}-{trial}.dcm")
    save(folder / "good.png", noise(0))
    images = open_images(folder)
    assert len(images) + len(images.skipped) == 66
    assert not images.table.file.str.contains("-cut").any()


def test_every_file_is_accounted_for(folder):
    for number in range(20):
        save(folder / f"good{number}.jpg", noise(number, size=128))
    (folder / "short.jpg").write_bytes((folder / "good0.jpg").read_bytes()[:2000])
    save(folder / "black.png", np.zeros((32, 32), np.uint8))
    (folder / "pointer.png").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
    (folder / "notes.txt").write_text("hello")
    (folder / "Thumbs.db").write_text("")
    (folder / "gone.png").symlink_to(folder / "nowhere")
    images = open_images(folder)
    reasons = dict(images.skipped[["file", "reason"]].values)
    assert len(images) == 20 and images.system_files == 1 and len(reasons) == 5
    expected = {"short.jpg": "Cut short", "black.png": "Blank", "pointer.png": "Git LFS", "gone.png": "link"}
    assert all(word in reasons[file] for file, word in expected.items())
    assert images.accounting().lost == 4


def test_reused_names_stay_apart_and_copies_are_reported(folder):
    save(folder / "train" / "1.png", noise(0))
    save(folder / "test" / "1.png", noise(1))
    shutil.copy(folder / "test" / "1.png", folder / "test" / "2.png")
    images = open_images(folder)
    assert images.table[["file", "label"]].values.tolist() == [
        ["test/1.png", "test"],
        ["train/1.png", "train"],
    ]
    assert images.skipped.values.tolist() == [
        ["test/2.png", "Duplicate of test/1.png, byte for byte.", "duplicate"]
    ]


def test_idrid_has_six_duplicates(data):
    images = open_images(data / "idrid")
    assert (len(images), images.accounting().skipped) == (510, {"duplicate": 6})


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


def test_the_fundus_crop_is_the_circles_square():
    picture = np.zeros((300, 600, 3), np.uint8)
    cv2.circle(picture, (330, 150), 180, (150, 70, 30), -1)
    picture[5:12, 5:40] = 255  # burnt-in text
    np.testing.assert_allclose(fundus_square(Image.fromarray(picture)), (150, -30, 510, 330), atol=4)
