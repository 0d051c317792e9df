"""The picture in a DICOM file, as a viewer would show it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import loky
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, as_pixel_options, get_decoder, pixel_array, unpack_bits

from ...errors import UnreadableImageError
from ..limits import check_pixel_count
from .codestreams import declared_samples
from .dicom_parsing import read_dataset
from .greyscale import monochrome
from .levels import Levels

# Validation warnings quote the offending value, which may be a name.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE

PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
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


def pixel_keyword(dataset: pydicom.Dataset) -> str:
    """Of the element that holds its picture; empty if it has none."""
    return next((keyword for keyword in PIXEL_KEYWORDS if keyword in dataset and "Rows" in dataset), "")


def check_picture(dataset: pydicom.Dataset) -> None:
    if not pixel_keyword(dataset):
        raise UnreadableImageError("A DICOM file with no picture", ": it may be cut short. Export it again.")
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
        return monochrome(stored, dataset)


def _stored_values(dataset: pydicom.Dataset, frame: int) -> np.ndarray:
    syntax = dataset.file_meta.TransferSyntaxUID
    if dataset.BitsAllocated == 1 and not syntax.is_compressed:
        # A frame need not start or end on a whole byte, which pydicom takes for granted when it reads one alone.
        size = dataset.Rows * dataset.Columns
        start, skipped = divmod(frame * size, 8)
        bits = unpack_bits(dataset.PixelData[start : start + size // 8 + 2])
        return np.reshape(bits[skipped : skipped + size], (dataset.Rows, dataset.Columns))
    if syntax.is_compressed and syntax != uid.RLELossless:
        coded = next(islice(coded_frames(dataset), frame, None), b"")
        # Some writers round a picture up to whole blocks, or add a channel.
        if declared_samples(coded) > 4 * (dataset.Rows + 16) * (dataset.Columns + 16):
            raise ValueError("its compressed picture is larger than its header says")
    if syntax == uid.JPEGExtended12Bit and dataset.BitsStored > 8:
        # pydicom withholds these from GDCM, which reads the kind of JPEG from the data and decodes them.
        dataset.file_meta.TransferSyntaxUID, plugin = uid.JPEGLossless, "gdcm"
    else:
        plugin = _plugin(syntax)
    if plugin != "gdcm":
        return pixel_array(dataset, index=frame, decoding_plugin=plugin)
    # GDCM aborts on some damaged files, so it gets a process of its own, and one file at a time.
    with _gdcm_in_use:
        try:
            pool = loky.get_reusable_executor(1, initializer=_without_messages)
            return pool.submit(pixel_array, dataset, index=frame, decoding_plugin=plugin).result()
        except loky.BrokenProcessPool as error:
            raise ValueError("its JPEG data stopped the decoder") from error


def _without_messages() -> None:
    """GDCM prints a line for each precision that it tries."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _plugin(syntax: uid.UID) -> str:
    available = get_decoder(syntax).available_plugins if syntax.is_compressed else ()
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
