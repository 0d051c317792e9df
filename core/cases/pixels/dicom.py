"""DICOM pixels as a viewer would show them (PS3.3 C.11), each step through pydicom's own function."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import loky
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import (
    apply_color_lut,
    apply_modality_lut,
    apply_voi_lut,
    as_pixel_options,
    get_decoder,
    pixel_array,
)

from ...errors import UnreadableImageError
from ..limits import check_pixel_count
from .codestreams import declared_samples
from .dicom_parsing import read_dataset
from .levels import ARBITRARY_UNITS, DETECTOR, Levels

# Validation warnings quote the offending value, which may be a name.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE

_HOUNSFIELD_RANGE = (-1024, 3071)
_UNCALIBRATED_MODALITIES = ("MR", "NM", "PT")
_FUNCTIONAL_GROUPS = ("PixelValueTransformationSequence", "FrameVOILUTSequence")
_gdcm_in_use = threading.Lock()


@contextmanager
def damage_reported() -> Iterator[None]:
    try:
        yield
    except UnreadableImageError:
        raise
    except Exception as error:  # pydicom and its plug-ins raise many types for a damaged file.
        cause = " ".join(str(error).split())[:160]
        raise UnreadableImageError("Cut short or damaged DICOM", f" ({cause}). Export it again.") from error


def frame_count(dataset: pydicom.Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def coded_frames(dataset: pydicom.Dataset) -> Iterator[bytes]:
    count, offsets = frame_count(dataset), as_pixel_options(dataset).get("extended_offsets")
    frames = generate_frames(dataset.PixelData, number_of_frames=count, extended_offsets=offsets)
    room = len(dataset.PixelData)
    for frame in islice(frames, count):
        if (room := room - len(frame)) < 0:
            raise ValueError("its frames overlap")
        yield frame


def check_picture(dataset: pydicom.Dataset) -> None:
    if "FloatPixelData" in dataset:
        raise UnreadableImageError("Floating-point DICOM is not supported", ". Export it with 16 bits.")
    if "Rows" not in dataset or "PixelData" not in dataset:
        raise UnreadableImageError(
            "A DICOM file with no picture", ": a report, an index, or an image that was cut short."
        )
    check_pixel_count(dataset.Columns, dataset.Rows)


def decode_dicom(data: bytes) -> Levels:
    """The picture in a DICOM file; of a multi-frame file, the middle frame."""
    with damage_reported():
        dataset = read_dataset(data)
        check_picture(dataset)
        frame = frame_count(dataset) // 2
        stored = _stored_values(dataset, frame)
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            return _palette_colour(stored, dataset)
        if stored.ndim == 3:
            return Levels(stored, white=2**dataset.BitsStored - 1)
        _adopt_functional_groups(dataset, frame)
        return _monochrome(stored, dataset)


def _stored_values(dataset: pydicom.Dataset, frame: int) -> np.ndarray:
    plugin, syntax = _plugin(dataset), dataset.file_meta.TransferSyntaxUID
    if syntax.is_compressed and syntax != uid.RLELossless:
        coded = next(islice(coded_frames(dataset), frame, None), b"")
        # Some writers round a picture up to whole blocks, or add a channel.
        if declared_samples(coded) > 4 * (dataset.Rows + 16) * (dataset.Columns + 16):
            raise ValueError("its compressed picture is larger than its header says")
    if plugin != "gdcm":
        return pixel_array(dataset, index=frame, decoding_plugin=plugin)
    # GDCM aborts on some damaged files, so it gets a process of its own, and one file at a time.
    with _gdcm_in_use:
        try:
            return loky.get_reusable_executor(1).submit(pixel_array, dataset, index=frame).result()
        except loky.BrokenProcessPool as error:
            raise ValueError("its JPEG data stopped the decoder") from error


def _plugin(dataset: pydicom.Dataset) -> str:
    syntax = dataset.file_meta.TransferSyntaxUID
    if not syntax.is_compressed:
        return ""
    available = get_decoder(syntax).available_plugins
    if syntax == uid.JPEGExtended12Bit and dataset.BitsStored > 8 and "pylibjpeg" not in available:
        raise UnreadableImageError(
            "12-bit JPEG needs the GPL-3 package pylibjpeg-libjpeg", ". Install Shiftwatch's 'jpeg12' extra."
        )
    return next(
        (name for name in ("pyjpegls", "pylibjpeg", "pillow", "pydicom", "gdcm") if name in available), ""
    )


def _palette_colour(stored: np.ndarray, dataset: pydicom.Dataset) -> Levels:
    colours = apply_color_lut(stored, dataset)[..., :3]
    # Some writers put 8-bit colours into a 16-bit table.
    entries = np.arange(2 ** min(dataset.BitsStored, 16), dtype=stored.dtype)
    brightest = apply_color_lut(entries, dataset).max()
    return Levels(colours, white=255 if brightest <= 255 else 65535)


def _adopt_functional_groups(dataset: pydicom.Dataset, frame: int) -> None:
    """Enhanced multi-frame files keep rescale and window in sequences, where pydicom does not look."""
    shared = dataset.get("SharedFunctionalGroupsSequence", [])[:1]
    per_frame = dataset.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    for group in (*shared, *per_frame):
        for keyword in _FUNCTIONAL_GROUPS:
            for item in group.get(keyword, [])[:1]:
                dataset.update(item)


def _monochrome(stored: np.ndarray, dataset: pydicom.Dataset) -> Levels:
    inverted = dataset.PhotometricInterpretation == "MONOCHROME1"
    for keyword in ("WindowCenter", "WindowWidth", "RescaleSlope", "RescaleIntercept"):
        if keyword in dataset and dataset[keyword].is_empty:
            del dataset[keyword]
    if scale := _open_scale(dataset):
        return Levels(stored, scale=scale, inverted=inverted)
    # The tables are applied to each value once, not to each of a mammogram's 50 million pixels.
    first, last = int(stored.min()), int(stored.max())
    if last - first > 2**24:
        raise UnreadableImageError("More than 24 bits a pixel is not supported", ". Export it with 16 bits.")
    black, white = _output_range(dataset)
    shades = (_values_of_interest(np.arange(first, last + 1), dataset) - black) / (white - black)
    return Levels(shades.astype(np.float32)[stored.astype(np.int32) - first], white=1, inverted=inverted)


def _has_window(dataset: pydicom.Dataset) -> bool:
    return "WindowCenter" in dataset and "WindowWidth" in dataset


def _open_scale(dataset: pydicom.Dataset) -> str:
    """The family whose range the set decides, for a file that leaves white open; otherwise empty."""
    has_table = dataset.get("VOILUTSequence") or dataset.get("ModalityLUTSequence")
    if _has_window(dataset) or has_table or dataset.BitsStored <= 8 or dataset.get("Modality") == "CT":
        return ""
    if dataset.get("Modality") in _UNCALIBRATED_MODALITIES:
        return ARBITRARY_UNITS
    return DETECTOR if dataset.BitsStored >= 16 else ""


def _values_of_interest(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    values = apply_modality_lut(stored, dataset)
    if table := dataset.get("VOILUTSequence"):
        entries, first = table[0].LUTDescriptor[:2]
        # pydicom wraps indices that do not fit the table's own integer type.
        values = np.clip(np.rint(values).astype(np.int64), first, first + (entries or 2**16) - 1)
    return apply_voi_lut(values, dataset).astype(np.float64)


def _output_range(dataset: pydicom.Dataset) -> tuple[float, float]:
    """The values that pydicom gives black and white, which depend on the header alone."""
    if table := dataset.get("VOILUTSequence") or dataset.get("ModalityLUTSequence"):
        return 0, 2 ** table[0].LUTDescriptor[2] - 1
    if dataset.get("Modality") == "CT" and "RescaleIntercept" in dataset and not _has_window(dataset):
        return _HOUNSFIELD_RANGE
    lowest = -(2 ** (dataset.BitsStored - 1)) if dataset.PixelRepresentation else 0
    black, white = apply_modality_lut(np.array([lowest, lowest + 2**dataset.BitsStored - 1]), dataset)
    return float(black), float(white)
