"""Small versions of the large pictures that were just decoded, so that the next step need not do it again."""

import threading

from cachetools import LRUCache
from PIL import Image

WORKING_SIZE = 256
"""The pixels a side at which pictures are measured and encoded."""
WORTH_KEEPING_FROM = 2_000_000

Key = tuple[str, bool, float, float]
"""A file's digest, whether it was decoded at a reduced size, and its black and white."""

_pictures: LRUCache[Key, Image.Image] = LRUCache(
    400 * 2**20, lambda picture: 4 * picture.width * picture.height
)
_lock = threading.Lock()


def halving_factor(side: int, at_least: int) -> int:
    """The largest power of two that leaves `at_least` of `side` pixels."""
    return 1 << max((side // at_least).bit_length() - 1, 0)


def halved(picture: Image.Image, at_least: int) -> Image.Image:
    """By block averages."""
    factor = halving_factor(min(picture.size), at_least)
    return picture.reduce(factor) if factor > 1 else picture


def remember(key: Key, picture: Image.Image) -> None:
    small = halved(picture, WORKING_SIZE)
    if small.width * small.height < WORTH_KEEPING_FROM:
        with _lock:
            _pictures[key] = small


def recall(key: Key) -> Image.Image | None:
    with _lock:
        return _pictures.get(key)


def forget_all() -> None:
    with _lock:
        _pictures.clear()
