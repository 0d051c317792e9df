import io
import struct
import zlib

import cv2
import numpy as np
from PIL import Image, PngImagePlugin, TiffImagePlugin

from tests.builders import noise

MARK = b"Zebedee^Quill!"


TEXT = MARK.decode()


MARK_UID = "1.2.826.0.1.19431107"


PIXELS = noise(0, size=48)[:32]


PICTURE = Image.fromarray(PIXELS)


DEEP = PIXELS.astype(np.uint16) * 16


XMP = b'<x tiff:Orientation="8">' + MARK + b"</x>"


def saved(picture, kind, **options):
    picture.save(written := io.BytesIO(), kind, **options)
    return written.getvalue()


def exif(orientation=6):
    tags = Image.Exif()
    tags.update({274: orientation, 270: TEXT})
    return tags


def segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def marked_jpeg(data):
    """A comment and every application segment at the start, a comment at the end, and bytes after it."""
    end = data.rindex(b"\xff\xd9")
    start = 4 + int.from_bytes(data[4:6]) if data[3] == 0xE0 else 2
    marks = b"".join(segment(marker, MARK) for marker in (0xFE, *range(0xE1, 0xF0)))
    last = b"" if b"\xff\xf7" in data[:60] else segment(0xFE, MARK)  # JPEG-LS's decoder allows none there.
    return data[:start] + marks + data[start:end] + last + b"\xff\xd9" + MARK


def jpeg_with_thumbnails():
    plain = saved(PICTURE, "JPEG")
    first = segment(0xE0, plain[6:18] + b"\5\1" + MARK + b"\0")
    return plain[:2] + first + segment(0xE0, b"JFXX\0\x10" + MARK) + plain[20:]


def chunk(kind, content):
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def marked_png(data, first=b"", last=b""):
    text = chunk(b"tEXt", b"Comment\0" + MARK)
    return data[:33] + first + text + data[33:-12] + last + chunk(b"prIv", MARK) + data[-12:] + MARK


def png_text(key, value):
    text = PngImagePlugin.PngInfo()
    text.add_itxt(key, value)
    return text


def marked_tiff(picture, compression, **options):
    tags = {270: TEXT, 274: 6, 315: TEXT, 65000: TEXT}
    label = Image.frombytes("L", (len(MARK), 1), MARK)
    pages = (
        {"save_all": True, "append_images": [label]} if picture is PICTURE and compression == "raw" else {}
    )
    return saved(picture, "TIFF", compression=compression, tiffinfo=tags, **pages, **options) + MARK


def tiff_of(pieces, tags, places):
    """Pillow writes neither tiles nor a JPEG stream of ours."""
    directory = TiffImagePlugin.ImageFileDirectory_v2(header := b"MM\0*\0\0\0\x08")
    directory.update({256: 48, 257: 32, 258: (8, 8, 8), 262: 2, 277: 3, 270: TEXT} | tags)
    directory[places] = starts = tuple(len(pieces[0]) * n for n in range(len(pieces)))
    if places == 324:
        directory[places] = tuple(8 + len(directory.tobytes(8)) + start for start in starts)
    return header + directory.tobytes(8) + b"".join(pieces)


def bmp_with_profile(picture):
    plain = saved(picture, "BMP")
    start = int.from_bytes(plain[10:14], "little")
    return plain[:10] + struct.pack("<I", start + len(MARK)) + plain[14:start] + MARK + plain[start:] + MARK


TURNED = exif().tobytes()[6:]


CLEAR = Image.fromarray(np.dstack([PIXELS, PIXELS[..., 0]]))


FRAMES = {"save_all": True, "append_images": [Image.fromarray(noise(1, size=48)[:32])]}


DEEP_PNG = cv2.imencode(".png", DEEP)[1].tobytes()


OWN_JPEG = marked_jpeg(saved(PICTURE, "JPEG", subsampling=0))


TILES = [PIXELS[y : y + 16, x : x + 16].tobytes() for y in (0, 16) for x in (0, 16, 32)]


FILES = {
    **{
        f"jpeg turned {way}": marked_jpeg(saved(PICTURE, "JPEG", exif=exif(way), icc_profile=MARK))
        for way in range(1, 9)
    },
    "jpeg turned by xmp": saved(PICTURE, "JPEG", xmp=XMP),
    "jpeg progressive": marked_jpeg(saved(PICTURE, "JPEG", progressive=True, restart_marker_blocks=1)),
    "jpeg cmyk": marked_jpeg(saved(PICTURE.convert("CMYK"), "JPEG")),
    "jpeg rgb": marked_jpeg(saved(PICTURE, "JPEG", keep_rgb=True)),
    "jpeg thumbnails": jpeg_with_thumbnails(),
    "jpeg with a second picture": saved(PICTURE, "MPO", comment=MARK, **FRAMES),
    "png": marked_png(saved(PICTURE, "PNG", exif=exif())),
    "png turned at its end": marked_png(saved(PICTURE, "PNG"), last=chunk(b"eXIf", TURNED)),
    "png turned by xmp": saved(PICTURE, "PNG", pnginfo=png_text("XML:com.adobe.xmp", XMP.decode())),
    "png palette": marked_png(saved(PICTURE.quantize(8), "PNG", transparency=2)),
    "png animated": marked_png(saved(CLEAR, "PNG", **FRAMES)),
    "png deep": marked_png(DEEP_PNG, chunk(b"eXIf", TURNED)),
    "png deep turned at its end": marked_png(DEEP_PNG, last=chunk(b"eXIf", TURNED)),
    "png deep with xmp": marked_png(DEEP_PNG, chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP)),
    **{f"tiff {way}": marked_tiff(PICTURE, way) for way in ("raw", "tiff_lzw", "packbits", "jpeg")},
    "tiff palette": marked_tiff(PICTURE.quantize(8), "raw"),
    "tiff fax": marked_tiff(PICTURE.convert("1"), "group4"),
    "tiff alpha": marked_tiff(CLEAR, "tiff_adobe_deflate", strip_size=1000),
    "tiff big-endian": marked_tiff(
        Image.frombytes("I;16B", (48, 32), DEEP[..., 0].byteswap().tobytes()), "raw"
    ),
    "tiff float": marked_tiff(Image.fromarray(PIXELS[..., 0] / np.float32(255)), "raw"),
    "tiff big": saved(PICTURE, "TIFF", big_tiff=True, tiffinfo={700: XMP}),
    "tiff deep": cv2.imencode(".tif", DEEP)[1].tobytes() + MARK,
    "tiff tiles": tiff_of(TILES, {322: 16, 323: 16, 325: (768,) * 6}, 324),
    "tiff without lengths": tiff_of([PIXELS.tobytes()], {274: 6}, 273),
    "tiff with a wrong length": tiff_of([PIXELS.tobytes()], {279: 100}, 273),
    "tiff of a jpeg": tiff_of([OWN_JPEG], {259: 7, 262: 6, 530: (1, 1), 279: len(OWN_JPEG)}, 273),
    "tiff of an old jpeg": tiff_of([OWN_JPEG], {259: 6, 262: 6, 530: (1, 1), 279: len(OWN_JPEG)}, 273),
    "webp": saved(CLEAR, "WEBP", exif=exif(), icc_profile=MARK) + MARK,
    "webp plain": saved(PICTURE, "WEBP") + MARK,
    "webp lossless": saved(PICTURE, "WEBP", lossless=True, xmp=XMP),
    "webp animated": saved(CLEAR, "WEBP", exif=exif(), **FRAMES),
    **{f"bmp {mode}": bmp_with_profile(PICTURE.convert(mode)) for mode in ("RGB", "L", "P", "1")},
}


def written(dataset, syntax=None):
    dataset.file_meta.TransferSyntaxUID = syntax or dataset.file_meta.TransferSyntaxUID
    dataset.save_as(stream := io.BytesIO())
    return stream.getvalue()
