"""Small versions of the large pictures that a scan has just decoded, so that encoding need not do it again."""

import threading

from cachetools import LRUCache
from PIL import Image

WORKING_SIZE = 256
"""The pixels a side at which pictures are measured and encoded."""
WORTH_KEEPING_FROM = 2_000_000

Key = tuple[str, bool]
"""A file's digest, and whether it was decoded at a reduced size."""

_pictures: LRUCache[Key, Image.Image] = LRUCache(
    400 * 2**20, lambda picture: 4 * picture.width * picture.height
)
_lock = threading.Lock()


def halved(picture: Image.Image, at_least: int) -> Image.Image:
    """The picture, halved by block averages as often as leaves `at_least` pixels a side."""
    factor = min(picture.size) // at_least
    return picture.reduce(1 << (factor.bit_length() - 1)) if factor > 1 else picture


def remember(key: Key, picture: Image.Image) -> None:
    small = halved(picture, WORKING_SIZE)
    if small.width * small.height < WORTH_KEEPING_FROM:
        with _lock:
            _pictures[key] = small


def recall(key: Key) -> Image.Image | None:
    with _lock:
        return _pictures.pop(key, None)
