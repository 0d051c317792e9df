"""A TIFF file's first picture, with only the tags that decoding needs (TIFF 6.0, section 2)."""

import io
import struct
from itertools import accumulate

from PIL import ExifTags, Image, TiffImagePlugin, TiffTags

from ...cases.pixels.codestreams import bare_jpeg
from ...cases.pixels.decode import decode, has_deep_colour

_Tag = ExifTags.Base
_OLD_JPEG, _JPEG, _UNCOMPRESSED = 6, 7, 1
_KEPT = {
    *(_Tag.ImageWidth, _Tag.ImageLength, _Tag.RowsPerStrip, _Tag.TileWidth, _Tag.TileLength),
    *(_Tag.BitsPerSample, _Tag.SamplesPerPixel, _Tag.SampleFormat, _Tag.ExtraSamples, _Tag.FillOrder),
    *(_Tag.Compression, _Tag.Predictor, _Tag.T4Options, _Tag.T6Options, _Tag.PlanarConfiguration),
    *(_Tag.PhotometricInterpretation, _Tag.ColorMap, _Tag.InkSet, _Tag.ReferenceBlackWhite),
    *(_Tag.YCbCrCoefficients, _Tag.YCbCrSubSampling, _Tag.YCbCrPositioning),
}


def bare_tiff(data: bytes, image: Image.Image) -> bytes:
    assert isinstance(image, TiffImagePlugin.TiffImageFile)
    tags = image.tag_v2
    compression = tags.get(_Tag.Compression, _UNCOMPRESSED)
    places, sizes = _Tag.StripOffsets, _Tag.StripByteCounts
    if places not in tags:
        places, sizes = _Tag.TileOffsets, _Tag.TileByteCounts
    starts, lengths = tags.get(places, ()), tags.get(sizes, ())
    bits = tags.get(_Tag.BitsPerSample, (1,))[0] * tags.get(_Tag.SamplesPerPixel, 1)
    least = image.width * image.height * bits // 8 if compression == _UNCOMPRESSED else 1
    if compression == _OLD_JPEG or len(starts) != len(lengths) or not least <= sum(lengths) <= len(data):
        return _written_anew(data)
    pieces = [data[start : start + length] for start, length in zip(starts, lengths, strict=True)]
    if sum(map(len, pieces)) < sum(lengths):  # Cut short, which true lengths would hide.
        return _written_anew(data)

    order = "<" if tags.prefix == b"II" else ">"
    header = tags.prefix + struct.pack(f"{order}HI", 42, 8)
    bare = TiffImagePlugin.ImageFileDirectory_v2(header)
    for tag in _KEPT & set(tags):
        bare[tag] = tags[tag]
    if (orientation := _orientation(data, image)) in range(2, 9):
        bare[_Tag.Orientation] = orientation
    if compression == _JPEG:
        pieces = [bare_jpeg(piece) for piece in pieces]
        if _Tag.JPEGTables in tags:
            bare[_Tag.JPEGTables] = bare_jpeg(tags[_Tag.JPEGTables])
    bare.tagtype[places] = bare.tagtype[sizes] = TiffTags.LONG
    bare[sizes] = tuple(map(len, pieces))
    bare[places] = starts = tuple(accumulate(map(len, pieces[:-1]), initial=0))
    if places == _Tag.TileOffsets:  # Pillow moves only strips to behind the tags.
        first = len(header) + len(bare.tobytes(len(header)))
        bare[places] = tuple(first + start for start in starts)
    return b"".join([header, bare.tobytes(len(header)), *pieces])


def _orientation(data: bytes, image: TiffImagePlugin.TiffImageFile) -> int | None:
    """Pillow also reads it from XMP; OpenCV, which decodes 16-bit colour, does not."""
    return (image.tag_v2 if has_deep_colour(image, data) else image.getexif()).get(_Tag.Orientation)


def _written_anew(data: bytes) -> bytes:
    """For a file that does not say truly where its pixels lie. The compression is lossless."""
    levels, written = decode(data)[0], io.BytesIO()
    tags = {_Tag.PhotometricInterpretation: 0} if levels.inverted else {}
    Image.fromarray(levels.values).save(written, "TIFF", compression="tiff_adobe_deflate", tiffinfo=tags)
    return written.getvalue()
