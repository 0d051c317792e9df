import numpy as np
import pydicom
import pytest

from shiftwatch.core import open_images
from shiftwatch.core.cases.image_set import decoded_alike
from shiftwatch.core.cases.pixels.decode import decode
from shiftwatch.core.intake.copies.stripping import without_identifiers
from tests.builders import dicom
from tests.core.cases.pixels.builders import RAMP, pixels_by_name

TWELVE_BITS = np.arange(4096, dtype=np.uint16).reshape(64, 64)
STEPS = np.arange(4096)


def table(bits, data, first=0):
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "US", [4096, first, bits])
    item.add_new("LUTData", "OW" if isinstance(data, bytes) else "US", data)
    return [item]


@pytest.mark.parametrize("modality", ["PT", "MR"])
def test_the_slope_counts_where_there_is_no_window(tmp_path, modality):
    def opened(name, factor, slope):
        tags = {"Modality": modality, "RescaleSlope": slope, "RescaleIntercept": 0}
        dicom(tmp_path / name / "a.dcm", RAMP.astype(np.uint16) * factor, **tags)
        return open_images(tmp_path / name)

    sets = opened("whole", 100, 1), opened("hundredth", 100, 0.01), opened("same", 50, 2)
    whole, hundredth, same = (each.pixels(0) for each in decoded_alike(*sets))
    np.testing.assert_allclose(hundredth, whole / 100, atol=1e-7)
    np.testing.assert_allclose(same, whole)
    assert sets[0].picture(0) != sets[1].picture(0)
    assert opened("small", 100, 0.0001).pixels(0).max() == pytest.approx(2.55 / 4)


@pytest.mark.parametrize(
    ("bits", "data"),
    [
        (8, (STEPS // 16).astype("<u2").tobytes()),
        (8, (STEPS // 16).tolist()),
        (8, (STEPS // 16).astype(np.uint8).tobytes()),
        (8, (STEPS // 16 * 257).astype("<u2").tobytes()),
        (12, STEPS.astype("<u2").tobytes()),
        (16, STEPS.astype("<u2").tobytes()),
        (16, (STEPS * 16).astype("<u2").tobytes()),
    ],
    ids=["8 in words", "8 as numbers", "8 packed", "8 in the upper half", "12", "12 called 16", "16"],
)
def test_a_straight_table_gives_a_straight_ramp_in_every_form(folder, bits, data):
    dicom(folder / "a.dcm", TWELVE_BITS, bits=12, VOILUTSequence=table(bits, data))
    np.testing.assert_allclose(pixels_by_name(folder)["a.dcm"][..., 0], TWELVE_BITS / 4095, atol=1 / 255)


def test_a_table_starts_at_its_first_value_and_follows_the_rescale(folder):
    tags = {
        "RescaleSlope": 2,
        "RescaleIntercept": 0,
        "VOILUTSequence": table(12, STEPS.astype("<u2").tobytes(), 100),
    }
    dicom(folder / "a.dcm", np.array([[0, 50, 1050, 4000]], np.uint16), bits=12, **tags)
    np.testing.assert_allclose(pixels_by_name(folder)["a.dcm"][0, :, 0], [0, 0, 2000 / 4095, 1], atol=1e-6)


@pytest.mark.parametrize(
    "tags",
    [
        {"WindowCenter": 0, "WindowWidth": 0},
        {"WindowCenter": "", "WindowWidth": ""},
        {"WindowCenter": [0, 2048], "WindowWidth": [0, 4096]},
        {"WindowCenter": 2048, "WindowWidth": 4096, "VOILUTFunction": ""},
        {"WindowCenter": 2048, "WindowWidth": 4096, "VOILUTSequence": [pydicom.Dataset()]},
        {"RescaleSlope": 0, "RescaleIntercept": ""},
    ],
)
def test_a_window_that_cannot_be_used_is_passed_over(folder, tags):
    dicom(folder / "a.dcm", TWELVE_BITS, bits=12, **tags)
    np.testing.assert_allclose(pixels_by_name(folder)["a.dcm"][..., 0], TWELVE_BITS / 4095, atol=1e-6)


def test_padding_is_black_also_where_the_window_would_make_it_white(folder):
    tags = {"PixelPaddingValue": 0, "WindowCenter": 2048, "WindowWidth": 4096}
    dicom(folder / "a.dcm", np.array([[0, 1, 4095]], np.uint16), "MONOCHROME1", 12, **tags)
    np.testing.assert_allclose(pixels_by_name(folder)["a.dcm"][0, :, 0], [0, 1, 0], atol=1e-3)


@pytest.mark.parametrize(("keyword", "kind"), [("FloatPixelData", "<f4"), ("DoubleFloatPixelData", "<f8")])
@pytest.mark.parametrize(
    ("window", "shades"),
    [({}, [0, 0.25, 0.75, 0]), ({"WindowCenter": 0.002, "WindowWidth": 0.004}, [0, 0.244, 0.732, 0])],
)
def test_floating_point_images_open_and_are_copied(folder, opened, keyword, kind, window, shades):
    dataset = dicom(folder / "a.dcm", np.zeros((1, 4), np.uint16), Modality="MR", **window)
    for name in ("PixelData", "BitsStored", "HighBit", "PixelRepresentation"):
        delattr(dataset, name)
    values = np.array([0, 2**-10, 3 * 2**-10, np.nan], kind)
    dataset.update({keyword: values.tobytes(), "BitsAllocated": 8 * values.itemsize})
    dataset.save_as(folder / "a.dcm")
    np.testing.assert_allclose(pixels_by_name(folder)["a.dcm"][0, :, 0], shades, atol=1e-3)
    copy = without_identifiers((folder / "a.dcm").read_bytes(), opened.home)
    np.testing.assert_allclose(decode(copy)[0].unit(0, 2**-8)[0], shades, atol=1e-3)


def test_a_negative_slope_turns_the_picture_round(folder):
    dicom(folder / "a.dcm", TWELVE_BITS, bits=12, RescaleSlope=-1, RescaleIntercept=4095)
    np.testing.assert_allclose(pixels_by_name(folder)["a.dcm"][..., 0], 1 - TWELVE_BITS / 4095, atol=1e-6)
