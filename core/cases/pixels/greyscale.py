"""From a DICOM file's stored grey values to what a viewer shows (PS3.3 C.11), a function for each step."""

import math
from typing import NamedTuple

import numpy as np
import pydicom
from pydicom.pixels import apply_windowing

from .levels import ARBITRARY_UNITS, DETECTOR, Levels

_HOUNSFIELD_RANGE = (-1024, 3071)
_UNCALIBRATED_MODALITIES = ("MR", "NM", "PT")
_PADDING = [
    (f"{kind}PixelPaddingValue", f"{kind}PixelPaddingRangeLimit") for kind in ("", "Float", "DoubleFloat")
]
_TABLE_DEPTHS = (8, 10, 12, 14, 16)


class _Table(NamedTuple):
    first: int
    entries: np.ndarray
    white: int

    def __call__(self, values: np.ndarray) -> np.ndarray:
        places = np.rint(values).astype(np.int64) - self.first
        return self.entries[np.clip(places, 0, len(self.entries) - 1)].astype(np.float64)


def monochrome(stored: np.ndarray, dataset: pydicom.Dataset) -> Levels:
    inverted, padding = dataset.PhotometricInterpretation == "MONOCHROME1", _padding(stored, dataset)
    if stored.dtype.kind == "f":
        stored = np.nan_to_num(stored, posinf=0, neginf=0)
    if scale := _open_scale(stored, dataset):
        values = (
            stored if _rescale(dataset) == (1, 0) else _modality_values(stored, dataset).astype(np.float32)
        )
        return Levels(values, scale=scale, inverted=inverted, padding=padding)
    first, last = int(stored.min()), int(stored.max())
    if stored.dtype.kind == "f" or last - first > stored.size:
        shades = _shades(stored, dataset)
    else:  # Once for each value, not for each of a mammogram's 50 million pixels.
        places = stored.astype(np.int32 if stored.itemsize < 4 else np.int64) - first
        shades = _shades(np.arange(first, last + 1), dataset)[places]
    return Levels(shades, white=1, inverted=inverted, padding=padding)


def _numbers(dataset: pydicom.Dataset, keyword: str) -> list[float]:
    """None for an element that is missing or empty, or that holds no number."""
    try:
        numbers = np.atleast_1d(np.array(dataset.get(keyword), dtype=float))
    except ValueError:
        return []
    return numbers.tolist() if np.isfinite(numbers).all() else []


def _padding(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray | None:
    """What the header calls padding, what is no number, and the lowest signed value, which writers use unannounced."""
    masks = [~np.isfinite(stored)] if stored.dtype.kind == "f" else []
    masks += (
        [stored == np.iinfo(stored.dtype).min] if stored.dtype.kind == "i" and stored.itemsize > 1 else []
    )
    for value, limit in _PADDING:
        if ends := _numbers(dataset, value):
            ends += _numbers(dataset, limit)
            if stored.dtype.kind == "i":  # Some writers give a negative value as unsigned.
                ends = [end - 2**16 * (end >= 2**15) for end in ends]
            masks.append((stored >= min(ends)) & (stored <= max(ends)))
    return mask if masks and (mask := np.logical_or.reduce(masks)).any() else None


def _rescale(dataset: pydicom.Dataset) -> tuple[float, float]:
    slope, intercept = (_numbers(dataset, keyword) or [0] for keyword in ("RescaleSlope", "RescaleIntercept"))
    return slope[0] or 1, intercept[0]


def _table(dataset: pydicom.Dataset, keyword: str) -> _Table | None:
    """pydicom wraps the indices of an 8-bit table, and cannot read one that has two entries a word."""
    item = next((each for each in dataset.get(keyword) or () if each.get("LUTDescriptor")), None)
    if item is None or item.get("LUTData") in (None, b""):
        return None
    count, first, bits = item.LUTDescriptor
    count, data = count % 2**16 or 2**16, item.LUTData
    order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
    words = np.frombuffer(data, f"{order}u2") if isinstance(data, bytes) else np.array(data, ndmin=1) % 2**16
    packed = bits <= 8 and len(words) == math.ceil(count / 2) < count
    entries = (words.astype("<u2").view(np.uint8) if packed else words)[:count]
    # Writers declare 16 bits for a table of 12, and 8 for one that fills the upper half of each word.
    depth = next(depth for depth in sorted({*_TABLE_DEPTHS, max(bits, 8)}) if int(entries.max()) < 2**depth)
    return _Table(first, entries, 2 ** (bits if 0 <= bits - depth < 2 else depth) - 1)


def _window(dataset: pydicom.Dataset) -> pydicom.Dataset | None:
    """The first that has a width, as a header on which pydicom gives shades from 0 to 1."""
    given = zip(_numbers(dataset, "WindowCenter"), _numbers(dataset, "WindowWidth"), strict=False)
    if not (usable := [(centre, width) for centre, width in given if width > 0]):
        return None
    window, function = pydicom.Dataset(), str(dataset.get("VOILUTFunction") or "").upper()
    window.WindowCenter, window.WindowWidth = usable[0]
    if function not in ("SIGMOID", "LINEAR_EXACT"):
        # LINEAR takes 1 off the width, as it is meant for whole numbers.
        function = "LINEAR" if window.WindowWidth >= 1 and "PixelData" in dataset else "LINEAR_EXACT"
    window.VOILUTFunction, window.PhotometricInterpretation = function, "MONOCHROME2"
    window.BitsStored, window.PixelRepresentation = 1, 0
    return window


def _open_scale(stored: np.ndarray, dataset: pydicom.Dataset) -> str:
    """The family whose range the set decides, for a file that leaves white open; otherwise empty."""
    if _window(dataset) or _table(dataset, "VOILUTSequence") or _table(dataset, "ModalityLUTSequence"):
        return ""
    if stored.dtype.kind == "f":
        return ARBITRARY_UNITS
    if dataset.BitsStored <= 8 or dataset.get("Modality") == "CT":
        return ""
    if dataset.get("Modality") in _UNCALIBRATED_MODALITIES:
        return ARBITRARY_UNITS
    return "" if dataset.BitsStored < 16 else DETECTOR if _rescale(dataset)[0] == 1 else ARBITRARY_UNITS


def _modality_values(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    if table := _table(dataset, "ModalityLUTSequence"):
        return table(stored)
    slope, intercept = _rescale(dataset)
    return stored.astype(np.float64) * slope + intercept


def _shades(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    """From 0 for black to 1 for white."""
    values = _modality_values(stored, dataset)
    if table := _table(dataset, "VOILUTSequence"):
        shades = table(values) / table.white
    elif window := _window(dataset):
        shades = apply_windowing(values, window)
    else:
        black, white = _whole_range(dataset)
        shades = (values - black) / (white - black)
    return shades.astype(np.float32)


def _whole_range(dataset: pydicom.Dataset) -> tuple[float, float]:
    if table := _table(dataset, "ModalityLUTSequence"):
        return 0, table.white
    if dataset.get("Modality") == "CT" and _numbers(dataset, "RescaleIntercept"):
        return _HOUNSFIELD_RANGE
    lowest = -(2 ** (dataset.BitsStored - 1)) if dataset.PixelRepresentation else 0
    black, white = sorted(_modality_values(np.array([lowest, lowest + 2**dataset.BitsStored - 1]), dataset))
    return black, white
