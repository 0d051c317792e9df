import numpy as np

from shiftwatch.core import open_images

RAMP = np.tile(np.arange(256, dtype=np.uint8), (16, 1))


def pixels_by_name(folder):
    images = open_images(folder)
    assert images.skipped.empty, images.skipped.values
    return {file: images.pixels(row) for row, file in enumerate(images.table.file)}
