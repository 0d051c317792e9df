"""The workspace's copy of an image: rebuilt from a list of what may stay, with its coded pixels untouched."""

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image

from ... import progress
from ...cases.accounting import Skipped
from ...cases.pixels.codestreams import bare_jpeg
from ...cases.pixels.decode import decode, has_deep_colour, is_dicom, opened, read_file
from ...errors import UnreadableImageError
from ...home import Home
from ...parallel import in_order
from ..listing import display_name, list_files
from .tiff import bare_tiff

_EXIF_PREFIX = b"Exif\0\0"
_PNG_KEPT = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_PNG_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_WEBP_PIXELS = (b"ALPH", b"VP8 ", b"VP8L")
_WEBP_ALPHA_AND_ANIMATION, _WEBP_HAS_EXIF = 0x12, 0x08


def strip_copies(folder: Path, home: Home) -> list[Skipped]:
    """Rewrite every image under `folder`. One that cannot be rebuilt is removed, and returned."""

    def strip(file: str) -> list[Skipped]:
        try:
            data = read_file(folder / file)
        except UnreadableImageError:
            return []  # The scan refuses it too.
        try:
            if (bare := without_identifiers(data, home)) != data:
                (folder / file).write_bytes(bare)
        except UnreadableImageError as error:
            (folder / file).unlink()
            return [Skipped.unreadable(display_name(file), error.cause, error.rest)]
        return []

    files, removed = list_files(folder).files, []
    for done, skipped in enumerate(in_order(strip, files)):
        progress.report("Removing identifying tags", done, len(files))
        removed += skipped
    return removed


def without_identifiers(data: bytes, home: Home) -> bytes:
    """The same picture and columns, and nothing else. What is no image comes back as it is."""
    if is_dicom(data):
        from .dicom import bare_dicom

        return bare_dicom(data, home)
    try:
        image = opened(data)
    except Exception:  # Whatever Pillow raises, `decode` will refuse the file for it.
        return data
    try:
        return _REBUILDERS[str(image.format)](data, image)
    except Exception as error:
        decode(data)  # Most such files are damaged, which is the better reason to give.
        raise UnreadableImageError(
            "Its tags cannot be removed, so no copy is kept",
            ". Export it again, or add its folder on the server.",
        ) from error


def _orientation_only(image: Image.Image) -> bytes:
    """EXIF that turns the picture as the file's own EXIF or XMP does; empty for an upright one."""
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation not in range(2, 9):
        return b""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = int(orientation)
    return exif.tobytes()


def _bare_jpeg(data: bytes, image: Image.Image) -> bytes:
    return bare_jpeg(data, _orientation_only(image))


def _bare_png(data: bytes, image: Image.Image) -> bytes:
    chunks, place = [], 8
    while place + 8 <= len(data) and data[place + 4 : place + 8] != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, place)
        chunks.append((kind, data[place : place + length + 12]))
        place += length + 12
    kept = [chunk for kind, chunk in chunks if kind in _PNG_KEPT]
    # Pillow decodes the whole picture to look for an orientation, so it is asked only where one can be.
    if any(kind in (b"eXIf", *_PNG_TEXT) for kind, _ in chunks):
        if has_deep_colour(image, data):  # OpenCV decodes these, and reads only the eXIf chunk.
            image.load()
            image.info = {key: value for key, value in image.info.items() if key == "exif"}
        if exif := _orientation_only(image):
            kept.insert(1, _png_chunk(b"eXIf", exif.removeprefix(_EXIF_PREFIX)))
    return b"".join([data[:8], *kept, _png_chunk(b"IEND", b"")])


def _png_chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def _bare_webp(data: bytes, image: Image.Image) -> bytes:
    exif, kept = _orientation_only(image).removeprefix(_EXIF_PREFIX), []
    for kind, content in _riff_chunks(data[12 : 8 + int.from_bytes(data[4:8], "little")]):
        if kind == b"VP8X":
            flags = content[0] & _WEBP_ALPHA_AND_ANIMATION | (_WEBP_HAS_EXIF if exif else 0)
            kept.append(_riff_chunk(kind, bytes([flags, 0, 0, 0]) + content[4:10]))
        elif kind == b"ANIM":
            kept.append(_riff_chunk(kind, content[:6]))
        elif kind == b"ANMF":  # The first frame: where it lies, then chunks of its own.
            pixels = [_riff_chunk(*chunk) for chunk in _riff_chunks(content[16:]) if chunk[0] in _WEBP_PIXELS]
            kept.append(_riff_chunk(kind, b"".join([content[:16], *pixels])))
            break
        elif kind in _WEBP_PIXELS:
            kept.append(_riff_chunk(kind, content))
    return _riff_chunk(b"RIFF", b"".join([b"WEBP", *kept, _riff_chunk(b"EXIF", exif) if exif else b""]))


def _riff_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    place = 0
    while place + 8 <= len(data):
        kind, length = struct.unpack_from("<4sI", data, place)
        yield kind, data[place + 8 : place + 8 + length]
        place += 8 + length + length % 2


def _riff_chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack("<4sI", kind, len(content)) + content + bytes(len(content) % 2)


def _bare_bmp(data: bytes, image: Image.Image) -> bytes:
    """Written anew, which loses nothing. Pillow reads no alpha from its own files, so it gets the black ground."""
    written = io.BytesIO()
    Image.fromarray(decode(data)[0].values).save(written, "BMP")
    return written.getvalue()


_REBUILDERS = {
    "JPEG": _bare_jpeg,
    "MPO": _bare_jpeg,
    "PNG": _bare_png,
    "TIFF": bare_tiff,
    "WEBP": _bare_webp,
    "BMP": _bare_bmp,
}
