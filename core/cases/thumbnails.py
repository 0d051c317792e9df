"""Pictures for a gallery or a PDF."""

import io

import numpy as np
from PIL import Image, ImageOps

from .image_set import ImageSet
from .network_input import reduced
from .pixels.corruptions import Corruption
from .views import Heat, View

SIZE = 256
DEFAULT_OPACITY = 0.6


def thumbnail(
    images: ImageSet, row: int, view: View | None = None, opacity: float = DEFAULT_OPACITY, size: int = SIZE
) -> bytes:
    """A square JPEG of the whole picture on black, with no metadata."""
    corruption = Corruption(*view.corruption) if view and view.corruption else None
    picture = reduced(images.select([row]).with_corruption(corruption), 0, size)
    picture = ImageOps.contain(picture.convert("RGB"), (size, size))
    if view and view.heat:
        picture = with_heat(picture, view.heat, opacity)
    written = io.BytesIO()
    ImageOps.pad(picture, (size, size)).save(written, "JPEG", quality=88)
    return written.getvalue()


def with_heat(picture: Image.Image, heat: Heat, opacity: float) -> Image.Image:
    """The map laid over the part that the network saw, in a colour-blind-safe scale."""
    import cv2

    left, top, right, bottom = (
        round(edge * side) for edge, side in zip(heat.box, picture.size * 2, strict=True)
    )
    grid = Image.fromarray(np.array(heat.grid, dtype=np.uint8))
    placed = Image.new("L", picture.size)
    placed.paste(grid.resize((right - left, bottom - top), Image.Resampling.BICUBIC), (left, top))
    colours = Image.fromarray(cv2.applyColorMap(np.asarray(placed), cv2.COLORMAP_VIRIDIS)[..., ::-1])
    return Image.blend(picture, colours, opacity)
