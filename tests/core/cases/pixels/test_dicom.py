from pathlib import Path

import numpy as np
import pydicom
import pytest

from shiftwatch.core import open_images
from shiftwatch.core.cases.pixels.decode import decode
from shiftwatch.core.errors import UnreadableImageError
from tests.builders import dicom, noise, save
from tests.core.cases.pixels.builders import RAMP, pixels_by_name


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


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_valid_image_among_pydicoms_files_opens():
    folder = Path(pydicom.__file__).parent / "data" / "test_files"
    faults = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        if b"\xe0\x7f\x10\x00" in path.read_bytes() or path.suffix == ".dcm":
            dataset = pydicom.dcmread(path, force=True)
            try:
                if "Rows" in dataset and "PixelData" in dataset:
                    faults[path.name] = decode(path.read_bytes())[1] != (dataset.Columns, dataset.Rows)
            except UnreadableImageError:
                faults[path.name] = True
    assert len(faults) > 80
    # Each was spoiled on purpose, and pydicom cannot decode it either.
    assert sorted(filter(faults.get, faults)) == [
        "JPEG2000-embedded-sequence-delimiter.dcm",
        "MR_truncated.dcm",
        "badVR.dcm",
    ]


def test_twelve_bit_jpeg_gives_pydicoms_own_test_values():
    path = Path(pydicom.__file__).parent / "data" / "test_files" / "JPGExtended.dcm"
    values = decode(path.read_bytes())[0].values
    assert (values[420, 140], values[230, 120]) == (244, 95)


@pytest.mark.parametrize("frames", [1, 3])
def test_one_bit_frames_need_not_end_on_a_byte(folder, frames):
    bits = np.random.default_rng(0).integers(0, 2, (frames, 5, 7), dtype=np.uint8)
    dataset = dicom(folder / "mask.dcm", bits.squeeze())
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 1, 1, 0
    dataset.PixelData = pydicom.pixels.pack_bits(bits)
    dataset.save_as(folder / "mask.dcm")
    np.testing.assert_array_equal(pixels_by_name(folder)["mask.dcm"][..., 0], bits[frames // 2])
