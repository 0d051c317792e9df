"""The segments of JPEG, JPEG-LS and JPEG 2000 data (ITU-T T.81 B, T.87 C, T.800 A and I), without decoding."""

import math
import re
import struct
from collections.abc import Iterator

_SOI, _EOI, _SOS = b"\xff\xd8", 0xD9, 0xDA
_FRAME_HEADERS = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}
# Frame and scan headers, and the tables of both JPEG and JPEG-LS.
_JPEG_KEPT = {*_FRAME_HEADERS, 0xC4, 0xCC, *range(_SOS, 0xE0), 0xF8}
_JFIF, _NO_THUMBNAIL = (0xE0, b"JFIF"), bytes(2)
# Application segments that say how colours are coded, and the length of the part that does.
_COLOUR_CODING = {_JFIF: 12, (0xEE, b"Adob"): 12, (0xE8, b"mrfx"): 5}
# Any marker but a restart, which belongs to the coded data.
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")

_SOC, _JP2 = b"\xff\x4f", b"\0\0\0\x0cjP  "
_COM, _SOT, _SOD = 0x64, 0x90, 0x93
# Sizes, coding styles, quantisation, lengths and packet headers; then the transforms of Part 2.
_J2K_KEPT = {*range(0x50, 0x64), _SOT, *range(0x70, 0x7A)}
_JP2_KEPT = (b"jP  ", b"ftyp", b"ihdr", b"bpcc", b"pclr", b"cmap", b"cdef")
_SRGB = b"\1\0\0\0\0\0\x10"


def bare_codestream(data: bytes) -> bytes:
    """The same coded picture, without comments, metadata, thumbnails or anything after its end."""
    if data.startswith(_SOC):
        return _bare_jpeg_2000(data)
    return _bare_boxes(data) if data.startswith(_JP2) else bare_jpeg(data)


def declared_samples(data: bytes) -> int:
    """Width times height times components: what a decoder will allocate, whatever the container says."""
    if data.startswith(_JP2):
        data = next((content for kind, content in _boxes(data) if kind == b"jp2c"), b"")
    if data.startswith(_SOC):
        right, bottom, left, top = struct.unpack_from(">4I", data, 8)
        return (right - left) * (bottom - top) * int.from_bytes(data[40:42])
    for marker, content, _ in _jpeg_segments(data):
        if marker in _FRAME_HEADERS:
            return math.prod(struct.unpack_from(">xHHB", content))
    raise ValueError("no frame header")


def bare_jpeg(data: bytes, exif: bytes = b"") -> bytes:
    parts = [_SOI, _jpeg_segment(0xE1, exif)] if exif else [_SOI]
    for marker, content, coded in _jpeg_segments(data):
        kind = marker, content[:4]
        if marker == _EOI:
            parts.append(bytes([0xFF, _EOI]))
        elif marker in _JPEG_KEPT:
            parts += [_jpeg_segment(marker, content), coded]
        elif kind == _JFIF:  # It must come first.
            parts.insert(1, _jpeg_segment(marker, content[: _COLOUR_CODING[kind]] + _NO_THUMBNAIL))
        elif kind in _COLOUR_CODING:
            parts.append(_jpeg_segment(marker, content[: _COLOUR_CODING[kind]]))
    return b"".join(parts)


def _jpeg_segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _jpeg_segments(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each marker, its content, and for a scan the coded data that follows."""
    if not data.startswith(_SOI):
        raise ValueError("neither JPEG nor JPEG 2000 data")
    found = _JPEG_MARKER.search(data)
    while found:
        marker, start = found[0][1], found.end()
        if marker == _EOI:
            yield marker, b"", b""
            return
        end = start + max(int.from_bytes(data[start : start + 2]), 2)
        found = _JPEG_MARKER.search(data, end)
        coded = data[end : found.start() if found else None] if marker == _SOS else b""
        yield marker, data[start + 2 : end], coded


def _bare_jpeg_2000(data: bytes) -> bytes:
    """Other segments become empty comments of the same size, so that every recorded length stays true."""
    bare, place, tile_end = bytearray(data), len(_SOC), 0
    while place + 2 <= len(data):
        lead, marker = data[place : place + 2]
        if marker == _EOI or lead != 0xFF:
            return bytes(bare[: place + 2 if lead == 0xFF else place])
        end = place + 2 + int.from_bytes(data[place + 2 : place + 4])
        if marker == _SOD:
            # A last tile may leave its length open. Coded data cannot hold the end marker.
            end = tile_end if tile_end > place else data.find(bytes([0xFF, _EOI]), place) % (len(data) + 1)
        elif marker == _SOT:
            tile_end = place + int.from_bytes(data[place + 6 : place + 10])
        elif marker not in _J2K_KEPT:
            bare[place + 1] = _COM
            bare[place + 4 : end] = bytes(len(data[place + 4 : end]))
        place = end
    return bytes(bare)


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Up to the first codestream."""
    place, kind = 0, b""
    while place < len(data) and kind != b"jp2c":
        length, kind = struct.unpack_from(">I4s", data, place)
        length = length if length >= 8 else len(data) - place
        yield kind, data[place + 8 : place + length]
        place += length


def _bare_boxes(data: bytes) -> bytes:
    parts = []
    for kind, content in _boxes(data):
        if kind == b"jp2c":
            content = _bare_jpeg_2000(content)
        elif kind == b"jp2h":
            content = _bare_boxes(content)
        elif kind == b"colr":  # A numbered colour space, or else a profile, which holds text.
            content = content[: len(_SRGB)] if content.startswith(b"\1") else _SRGB
        elif kind not in _JP2_KEPT:
            continue
        parts += [struct.pack(">I4s", len(content) + 8, kind), content]
    return b"".join(parts)
