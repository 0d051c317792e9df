"""From a decoded picture to what a network takes: optional fundus crop, then resize."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from ..parallel import in_order
from .image_set import ImageSet
from .pixels.corruptions import Corruption
from .pixels.original import Original
from .pixels.recent import WORKING_SIZE, halved, recall, remember
from .preprocessing import Preprocessing

Box = tuple[int, int, int, int]


def fundus_square(picture: Image.Image) -> Box:
    """The square around the fundus circle. It reaches past the frame where the camera cut the circle."""
    step = max(min(picture.size) // 128, 1)
    values = np.asarray(picture.reduce(step).convert("RGB")).max(axis=2).astype(np.float32)
    dark, bright = np.percentile(values, (2, 90))
    inside = values > dark + max(0.1 * (bright - dark), 3)
    # A tenth of the longest run, so that text and specks outside the circle do not widen the box.
    columns, rows = (np.flatnonzero(run > 0.1 * run.max()) for run in (inside.sum(0), inside.sum(1)))
    if len(columns) < values.shape[1] / 4 or len(rows) < values.shape[0] / 4:
        return 0, 0, picture.width, picture.height
    side = step * (max(np.ptp(columns), np.ptp(rows)) + 1)
    left, top = (round((step * (run[0] + run[-1] + 1) - side) / 2) for run in (columns, rows))
    return left, top, left + int(side), top + int(side)


def small(original: Original, at_least: int, *, wanted_again: bool = False) -> Image.Image:
    """The picture with at least this many pixels a side, if it has them."""
    key, usual_size = original[1:], at_least == WORKING_SIZE
    if usual_size and (known := recall(key)):
        return known
    picture = halved(Image.fromarray(original.eight_bit(at_least)), at_least)
    if usual_size and wanted_again and isinstance(original.content, bytes):
        remember(key, picture)
    return picture


def corrupted(picture: Image.Image, original: Original, corruption: Corruption | None) -> Image.Image:
    """Its randomness comes from the file's content, so that the result can be cached."""
    return corruption(picture, np.random.default_rng(int(original.digest, 16))) if corruption else picture


def reduced(images: ImageSet, row: int, at_least: int) -> Image.Image:
    """Small, and with the set's corruption, which works at the working size."""
    original, corruption = images.original(row), images.corruption
    picture = small(original, WORKING_SIZE if corruption else at_least, wanted_again=bool(corruption))
    return corrupted(picture, original, corruption)


def seen_part(picture: Image.Image, preprocessing: Preprocessing) -> Box:
    return fundus_square(picture) if preprocessing.crop else (0, 0, *picture.size)


def squared(
    picture: Image.Image, size: int, preprocessing: Preprocessing, *, smooth: bool = True
) -> Image.Image:
    """The whole frame is kept, so an oblong picture is squeezed."""
    if (box := seen_part(picture, preprocessing)) != (0, 0, *picture.size):
        picture = picture.crop(box)
    resampling = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
    return picture if picture.size == (size, size) else picture.resize((size, size), resampling)


def square(picture: Image.Image, size: int, preprocessing: Preprocessing) -> np.ndarray:
    """uint8, size x size x 3."""
    picture = squared(picture, size, preprocessing)
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))


def network_input(images: ImageSet, row: int, size: int) -> np.ndarray:
    return square(reduced(images, row, size), size, images.preprocessing)


def network_inputs(images: ImageSet, rows: Iterable[int], size: int) -> np.ndarray:
    return np.stack(list(in_order(lambda row: network_input(images, row, size), rows)))
