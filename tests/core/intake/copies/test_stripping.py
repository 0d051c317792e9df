"""A marker goes into every place of a file that can hold one. The copy lacks it, and shows the same pixels."""

import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image, PngImagePlugin, TiffImagePlugin
from pydicom import uid
from pydicom.encaps import encapsulate, encapsulate_extended, generate_frames

from shiftwatch.core import open_images
from shiftwatch.core.cases.pixels.decode import decode
from shiftwatch.core.errors import UnreadableImageError
from shiftwatch.core.intake.archives import Entry
from shiftwatch.core.intake.copies.stripping import without_identifiers
from shiftwatch.core.store.adding import add_upload
from tests.builders import dicom, everything_in, noise

MARK = b"Zebedee^Quill!"
TEXT = MARK.decode()
MARK_UID = "1.2.826.0.1.19431107"
PIXELS = noise(0, size=48)[:32]
PICTURE = Image.fromarray(PIXELS)
DEEP = PIXELS.astype(np.uint16) * 16
XMP = b'<x tiff:Orientation="8">' + MARK + b"</x>"


@pytest.fixture
def copied(tmp_path, workspace):
    def copied(*files):
        (tmp_path / "own").mkdir()
        for number, data in enumerate(files):
            (tmp_path / "own" / f"{number:03}").write_bytes(data)
        entries = [Entry(f"top/{number:03}", io.BytesIO(data)) for number, data in enumerate(files)]
        own, copies = open_images(tmp_path / "own"), open_set(add_upload(entries, None, name="Upload"))
        kept = everything_in(workspace)
        assert MARK not in kept and MARK_UID.encode() not in kept
        assert copies.table.equals(own.table) and copies.records.picture.equals(own.records.picture)
        for row in range(len(own)):
            np.testing.assert_array_equal(copies.pixels(row), own.pixels(row))
        return copies

    return copied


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


@pytest.mark.parametrize("name", FILES)
def test_a_picture_keeps_its_pixels_and_nothing_else(copied, name):
    assert MARK in FILES[name]
    assert len(copied(FILES[name])) == 1


def test_compressed_text_goes_and_a_clean_file_stays_as_it_is(copied):
    clean = saved(PICTURE, "PNG"), saved(PICTURE, "JPEG")
    hidden = clean[0][:33] + chunk(b"zTXt", b"Comment\0\0" + zlib.compress(MARK)) + clean[0][33:]
    copies = copied(hidden, clean[1])
    assert (copies.original(0).content, copies.original(1).content) == clean


def test_a_damaged_file_is_listed_with_its_cause_and_not_kept(copied):
    cut = [FILES[name][: len(FILES[name]) * 2 // 3] for name in ("jpeg rgb", "png", "tiff tiles", "bmp RGB")]
    copies = copied(FILES["webp"], *cut, FILES["tiff of a jpeg"][:-200])
    assert copies.skipped.file.tolist() == ["001", "002", "003", "004", "005"]
    assert copies.skipped.reason.str.startswith("Cut short").all()


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    dataset.private_block(0x0029, "Maker", create=True).add_new(1, "LO", TEXT)
    dataset.ReferencedSOPInstanceUID = MARK_UID
    return dataset


def written(dataset, syntax=None):
    dataset.file_meta.TransferSyntaxUID = syntax or dataset.file_meta.TransferSyntaxUID
    dataset.save_as(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.filterwarnings("ignore:The pixel data is")
@pytest.mark.parametrize(
    "syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]
)
def test_dicom_keeps_its_columns_and_look_up_tables_at_every_depth(copied, tmp_path, syntax):
    columns = {"PatientID": TEXT, "PatientSex": "F", "PatientAge": "061Y", "SeriesDate": "20250102"}
    columns |= {"SpecificCharacterSet": "ISO_IR 192", "InstitutionName": "Zürich", "ViewPosition": "PA"}
    texts = dict.fromkeys(("ImagePresentationComments", "WindowCenterWidthExplanation", "RescaleType"), TEXT)
    icon = [item(PixelData=MARK, BitsAllocated=8)]
    table = item(LUTDescriptor=[4096, 0, 16], LUTData=(np.arange(4096, dtype="<u2") ** 2).tobytes())
    table.LUTExplanation, table.InstitutionName, table.IconImageSequence = TEXT, TEXT, icon
    windows = [item(FrameVOILUTSequence=[item(WindowCenter=c, WindowWidth=900, **texts)]) for c in (9, 2000)]
    rescale = [item(PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-99, **texts)])]
    files = []
    for pixels, tags in (
        (DEEP[..., 0], {"VOILUTSequence": [table], "PaletteColorLookupTableUID": MARK_UID}),
        (
            np.stack([DEEP[..., 0], DEEP[..., 1]]),
            {"PerFrameFunctionalGroupsSequence": windows, "SharedFunctionalGroupsSequence": rescale},
        ),
    ):
        dataset = dicom(tmp_path / "one", pixels, bits=12, IconImageSequence=icon, **columns, **texts, **tags)
        dataset.add_new(0x60003000, "OW", MARK)
        dataset.preamble, dataset.file_meta.SourceApplicationEntityTitle = MARK.ljust(128), TEXT
        dataset.PixelData += MARK
        files.append(written(dataset, syntax))
    copies = copied(*files)
    assert copies.table[["sex", "age", "institution"]].values.tolist() == [["F", 61, "Zürich"]] * 2
    for row in range(2):  # A deflated file hides its marker from a search of the bytes.
        kept = pydicom.dcmread(io.BytesIO(copies.original(row).content))
        assert TEXT not in str(kept) and MARK_UID not in str(kept) and MARK not in kept.PixelData


def test_an_overlay_in_the_unused_bits_goes(copied, tmp_path):
    dataset = dicom(tmp_path / "one", DEEP[..., 0], bits=12)
    dataset.PixelData = (DEEP[..., 0] | np.eye(32, 48, dtype=np.uint16) << 15).tobytes()
    dataset.add_new(0x60000102, "US", 15)
    kept = pydicom.dcmread(io.BytesIO(copied(written(dataset)).original(0).content))
    assert kept.PixelData == DEEP[..., 0].tobytes()


def marked_jpeg_2000(data):
    """A comment in the main header and one in the first tile's, and bytes after the end."""
    tile, comment = data.index(b"\xff\x90\x00\x0a"), segment(0x64, b"\0\1" + MARK)
    length = int.from_bytes(data[tile + 6 : tile + 10])
    start = (
        data[tile : tile + 6] + (length and length + len(comment)).to_bytes(4) + data[tile + 10 : tile + 12]
    )
    return data[:tile] + comment + start + comment + data[tile + 12 :] + MARK


def jp2_with_boxes():
    data, box = saved(PICTURE, "JPEG2000", comment=MARK), struct.pack(">I4s", 8 + len(MARK), b"xml ") + MARK
    start = data.index(b"jp2c") - 4
    return data[:start] + box + data[start:] + box


@pytest.mark.parametrize(
    ("syntax", "colours", "frame"),
    [
        (uid.JPEGBaseline8Bit, "YBR_FULL_422", FILES["jpeg turned 6"]),
        (uid.JPEGBaseline8Bit, "RGB", FILES["jpeg rgb"]),
        (uid.JPEG2000Lossless, "RGB", jp2_with_boxes()),
        (
            uid.JPEG2000Lossless,
            "RGB",
            marked_jpeg_2000(saved(PICTURE, "JPEG2000", no_jp2=True, tile_size=(32, 32))),
        ),
    ],
    ids=["jpeg", "rgb jpeg", "jp2", "tiles"],
)
def test_every_frame_inside_dicom_loses_its_segments(copied, tmp_path, syntax, colours, frame):
    dataset = dicom(tmp_path / "one", np.stack([PIXELS] * 3), "RGB", PhotometricInterpretation=colours)
    dataset.PixelData = encapsulate([frame] * 3, fragments_per_frame=2)
    files = [written(dataset, syntax)]
    dataset.PatientSex = "F"
    dataset.PixelData, dataset.ExtendedOffsetTable, dataset.ExtendedOffsetTableLengths = encapsulate_extended(
        [frame] * 3
    )
    assert len(copied(*files, written(dataset))) == 2


def test_real_compressed_dicom_loses_its_segments(copied, data):
    files = []
    for path in sorted((data / "dicom").iterdir()):
        dataset = pydicom.dcmread(path, force=True)
        if "J" in path.name:
            [frame] = generate_frames(dataset.PixelData, number_of_frames=1)
            mark = marked_jpeg if frame.startswith(b"\xff\xd8") else marked_jpeg_2000
            dataset.PixelData = encapsulate([mark(frame)])
            files.append(written(dataset))
    assert len(copied(*files)) == 8


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pydicoms_odd_files_show_the_same_pictures():
    folder = Path(pydicom.__file__).parent / "data" / "test_files"
    shown = 0
    for path in sorted(folder.glob("*.dcm")):
        try:
            own = decode(path.read_bytes())[0]
        except UnreadableImageError:
            continue
        copy = decode(without_identifiers(path.read_bytes()))[0]
        np.testing.assert_array_equal(copy.unit(0, 4095), own.unit(0, 4095), path.name)
        shown += 1
    assert shown > 40
