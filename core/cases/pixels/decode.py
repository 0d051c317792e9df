"""The bytes of one file to upright pixel values. The content decides the format, never the extension."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ...errors import UnreadableImageError
from .. import limits
from ..limits import check_pixel_count
from .levels import DETECTOR, Levels

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_BITS_PER_SAMPLE, _TILE_WIDTH, _TILE_LENGTH = 258, 322, 323
_PHOTOMETRIC_INTERPRETATION, _WHITE_IS_ZERO = 262, 0


def read_file(path: Path) -> bytes:
    if path.stat().st_size > limits.BYTES_A_FILE:
        gigabytes = limits.BYTES_A_FILE // limits.GIGABYTE
        raise UnreadableImageError(
            "Too large", f": past the limit of {gigabytes} GB a file. Export one frame."
        )
    return path.read_bytes()


def is_dicom(data: bytes) -> bool:
    """True for a DICOM file, also one without the preamble, which starts with an element of group 2 or 8."""
    little_endian = data[:2] in (b"\x02\x00", b"\x08\x00") and data[3:4] == b"\x00"
    return data[128:132] == b"DICM" or little_endian or data.startswith(b"\x00\x08\x00")


def decode(data: bytes, *, at_least: int | None = None) -> tuple[Levels, tuple[int, int]]:
    """The picture, and its full upright (width, height).

    With `at_least`, a JPEG is decoded at the smallest scale that keeps that many pixels a side.
    """
    if not data:
        raise UnreadableImageError("The file is empty", ". Copy it again from its source.")
    if data.startswith(b"version https://git-lfs"):
        raise UnreadableImageError("A Git LFS pointer, not the image itself", ". Run 'git lfs pull'.")
    if is_dicom(data):
        from .dicom import decode_dicom

        levels = decode_dicom(data)
        return levels, (levels.values.shape[1], levels.values.shape[0])
    try:
        return _decode_with_pillow(data, at_least)
    except UnidentifiedImageError as error:
        raise UnreadableImageError(
            "Not a JPEG, PNG, TIFF, BMP, WebP or DICOM image, or damaged at its start", ". Export it again."
        ) from error
    except Image.DecompressionBombError as error:
        raise UnreadableImageError(
            "Too large", f": past the limit of {limits.PIXELS_AN_IMAGE // 10**6} megapixels. Save it smaller."
        ) from error
    except UnreadableImageError:
        raise
    except Exception as error:  # Pillow's decoders raise many types for a damaged file.
        raise UnreadableImageError("Cut short or damaged", f" ({error}). Copy it again.") from error


def opened(data: bytes) -> Image.Image:
    """The header alone, of a picture that is within the limits."""
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    check_pixel_count(*image.size)
    tags = getattr(image, "tag_v2", {})
    check_pixel_count(tags.get(_TILE_WIDTH, 0), tags.get(_TILE_LENGTH, 0))  # A tile is decoded whole.
    return image


def _decode_with_pillow(data: bytes, at_least: int | None) -> tuple[Levels, tuple[int, int]]:
    image = opened(data)
    width, height = image.size
    if has_deep_colour(image, data):
        levels = Levels(_deep_colour(data), scale=DETECTOR)
        return levels, (levels.values.shape[1], levels.values.shape[0])
    if at_least:
        image.draft(None, (at_least, at_least))
    white_is_zero = getattr(image, "tag_v2", {}).get(_PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    if (image.width > image.height) != (width > height):
        width, height = height, width
    return _levels(image, white_is_zero), (width, height)


def _levels(image: Image.Image, white_is_zero: bool) -> Levels:
    if image.mode.startswith("I"):
        # Pillow turns "white is zero" round for 8-bit files only.
        values = np.asarray(image)
        return Levels(values.astype(values.dtype.newbyteorder("=")), scale=DETECTOR, inverted=white_is_zero)
    if image.mode == "F":
        values = np.asarray(image)
        if not (values.min() >= 0 and values.max() <= 1):
            raise UnreadableImageError(
                "Floating-point values outside 0 to 1, so white is unknown", ". Export it with 8 or 16 bits."
            )
        return Levels(values, white=1)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return Levels(np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB")))


def has_deep_colour(image: Image.Image, data: bytes) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "PNG":
        return data[24] == 16  # the bit depth in the IHDR chunk
    return 16 in getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, ())


def _deep_colour(data: bytes) -> np.ndarray:
    """Pillow keeps only the top 8 of 16 bits a colour, which leaves 12-bit values nearly black."""
    import cv2

    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if values is None:
        raise OSError("the 16-bit colour data does not decode")
    return values[..., ::-1]
