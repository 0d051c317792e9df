"""A DICOM file's bytes to a dataset, within limits: a few megabytes can describe gigabytes."""

import io
import zlib

import pydicom
from pydicom import filereader, uid

from ...errors import UnreadableImageError
from .. import limits

_ITEM_TAGS = (b"\xfe\xff\x00\xe0", b"\xff\xfe\xe0\x00")
_TOO_MANY_TAGS = "Too large", ": its DICOM header has more tags than the limit. Export one frame."


class _Metered(io.BytesIO):
    """pydicom reads about twice for each element, and makes an object of it that is 25 times as large."""

    def __init__(self, data: bytes) -> None:
        # Sequences are parsed later, from a buffer of their own, so their items are counted here.
        if sum(map(data.count, _ITEM_TAGS)) > limits.DICOM_ITEMS:
            raise UnreadableImageError(*_TOO_MANY_TAGS)
        super().__init__(data)
        self.reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads += 1
        if self.reads > 2 * limits.DICOM_ELEMENTS:
            raise UnreadableImageError(*_TOO_MANY_TAGS)
        return super().read(size)


def read_dataset(data: bytes, *, stop_before_pixels: bool = False) -> pydicom.Dataset:
    stream = _Metered(data)
    filereader.read_preamble(stream, force=True)
    # pydicom's own reader, so that the two cannot disagree on whether the rest is deflated.
    meta = filereader._read_file_meta_info(stream)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflated = _Metered(_inflated(stream.read()))
        dataset = filereader.read_dataset(inflated, is_implicit_VR=False, is_little_endian=True)
        dataset.file_meta = meta
        return dataset
    stream.seek(0)
    dataset = pydicom.dcmread(stream, force=True, stop_before_pixels=stop_before_pixels)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little_endian = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _inflated(packed: bytes) -> bytes:
    """Measured first, a few megabytes at a time, so that a refusal takes no memory."""
    plausible = max(limits.INFLATED_RATIO_FROM, limits.UNPACKED_RATIO * len(packed))
    room = min(plausible, limits.BYTES_A_FILE)
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    for start in range(0, len(packed), 4096):
        size += len(inflater.decompress(packed[start : start + 4096]))
        if size > room:
            raise UnreadableImageError(
                "Too large",
                f": a deflated DICOM file that unpacks to more than {room // limits.MEGABYTE:,} MB, "
                "which is the limit for its size. Export it without compression.",
            )
        if inflater.eof:
            break
    return zlib.decompress(packed, -zlib.MAX_WBITS, max(size, 1))
