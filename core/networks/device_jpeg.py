"""JPEG files to small upright pictures, without leaving the device. On a CPU, Pillow's reduced decoding is faster."""

import io
from collections.abc import Sequence

import torch
from PIL import ExifTags, Image
from torch.nn import functional
from torchvision.io import ImageReadMode, decode_jpeg

from ..cases.pixels.recent import halving_factor
from .device import device

# For each EXIF orientation: whether rows and columns trade places, and which axes are then reversed.
_UPRIGHT = {
    2: (False, [2]),
    3: (False, [1, 2]),
    4: (False, [1]),
    5: (True, []),
    6: (True, [2]),
    7: (True, [1, 2]),
    8: (True, [1]),
}


def reduced_jpegs(files: Sequence[bytes], at_least: int) -> list[torch.Tensor | None]:
    """uint8, 3 x height x width, halved down to `at_least` a side. None for a kind that the decoder lacks."""
    headers = [Image.open(io.BytesIO(file)) for file in files]
    known = [row for row, header in enumerate(headers) if header.mode in ("L", "RGB")]
    pictures: list[torch.Tensor | None] = [None] * len(files)
    for row, picture in zip(known, _decoded([files[row] for row in known]), strict=True):
        if picture is not None:
            orientation = headers[row].getexif().get(ExifTags.Base.Orientation, 1)
            pictures[row] = _upright(_halved(picture, at_least), orientation)
    return pictures


def _decoded(files: list[bytes]) -> list[torch.Tensor | None]:
    if not files:
        return []
    if device().type == "cuda":
        # The decoder writes on a stream of its own, into memory that queued work may have just freed.
        torch.cuda.synchronize()
    try:
        data = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in files]
        return list(decode_jpeg(data, ImageReadMode.RGB, device()))
    except torch.OutOfMemoryError:
        raise
    except RuntimeError:  # One file fails the whole call, and must not take the others to another decoder.
        return [None] if len(files) == 1 else [each for file in files for each in _decoded([file])]


def _halved(picture: torch.Tensor, at_least: int) -> torch.Tensor:
    factor = halving_factor(min(picture.shape[1:]), at_least)
    return functional.avg_pool2d(picture.float(), factor, ceil_mode=True).round_().byte()


def _upright(picture: torch.Tensor, orientation: int) -> torch.Tensor:
    transposed, axes = _UPRIGHT.get(orientation, (False, []))
    picture = picture.transpose(1, 2) if transposed else picture
    return picture.flip(axes) if axes else picture
