"""An image as a grader sees it: whole, with its grey levels, and with nothing of its file."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from .image_set import ImageSet

LONGEST_SIDE = 4096


class Viewed(NamedTuple):
    content: bytes
    mime: str
    deep: bool
    """Whether it is grey with 16 bits. A browser keeps only 8, so red holds the upper half and green the lower."""


def viewed(images: ImageSet, row: int) -> Viewed:
    original, written = images.original(row), io.BytesIO()
    levels = original.levels(LONGEST_SIDE)
    deep = levels.values.ndim == 2 and levels.values.dtype != np.uint8
    picture = Image.fromarray((levels.unit if deep else levels.eight_bit)(original.low, original.high))
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if deep:
        upper, lower = np.divmod(np.rint(np.clip(np.asarray(picture), 0, 1) * 65535).astype(np.uint16), 256)
        picture = Image.fromarray(np.dstack([upper, lower, np.zeros_like(upper)]).astype(np.uint8))
    # Lossless, unless it is a large photograph, which would take seconds.
    if deep or picture.mode == "L" or picture.width * picture.height <= 2**20:
        picture.save(written, "PNG", compress_level=1)
        return Viewed(written.getvalue(), "image/png", deep)
    picture.save(written, "JPEG", quality=97, subsampling=0)
    return Viewed(written.getvalue(), "image/jpeg", deep)
