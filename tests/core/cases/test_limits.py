"""Small inputs that describe huge ones."""

import io
import struct
import tarfile
import tracemalloc
import zlib

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin
from pydicom import uid
from pydicom.encaps import encapsulate

from shiftwatch.core import InputError, open_images
from shiftwatch.core.cases import limits
from shiftwatch.core.intake.archives import Entry
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path, add_upload
from tests.builders import dicom, noise, save


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "images" / "good.png", noise(0)).parent


def deflated(start, block, times, end=b""):
    """A DICOM file whose dataset repeats `block`, made without ever holding the whole."""
    packer = zlib.compressobj(9, wbits=-zlib.MAX_WBITS)
    start, block = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (start, block))
    syntax = uid.DeflatedExplicitVRLittleEndian.encode()
    meta = struct.pack("<HH2sH", 2, 0x10, b"UI", len(syntax)) + syntax
    return bytes(128) + b"DICM" + meta + start + block * times + packer.compress(end) + packer.flush()


def doubled_links(folder, levels):
    for level in range(levels):
        (below := folder.with_name(f"level {level}")).mkdir()
        for name in "ab":
            (folder / name).symlink_to(below)
        folder = below
    return folder


@pytest.mark.parametrize("uploaded", [False, True])
def test_a_deflated_dicom_bomb_is_refused_in_little_memory(opened, sets, folder, uploaded):
    bomb = deflated(struct.pack("<HH2sxxI", 0x7FE0, 0x10, b"OB", 400 * 2**20), bytes(2**20), 400)
    (folder / "bomb.dcm").write_bytes(bomb)
    files = [Entry(path.name, io.BytesIO(path.read_bytes())) for path in folder.iterdir()]
    tracemalloc.start()
    try:
        images = sets.open(add_upload(opened, files, name="a")) if uploaded else open_images(folder)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 80e6 and len(images) == 1
    assert "a deflated DICOM file that unpacks to more than 100 MB" in images.skipped.reason[0]


def test_a_nearly_black_deflated_picture_is_no_bomb(folder):
    pixels = np.zeros((2000, 2000), np.uint16)
    pixels[:20] = 999
    dataset = dicom(folder / "dark.dcm", pixels)
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(folder / "dark.dcm")
    assert pixels.nbytes > limits.UNPACKED_RATIO * (folder / "dark.dcm").stat().st_size
    assert len(open_images(folder)) == 2


@pytest.mark.parametrize(
    "part", [b"\xfe\xff\x00\xe0\0\0\0\0", b"\x08\x00\x60\x00CS\0\0"], ids=["item", "tag"]
)
def test_a_header_of_countless_parts_is_refused(folder, monkeypatch, part):
    monkeypatch.setattr(limits, "DICOM_ELEMENTS", 1000, raising=False)
    start = struct.pack("<HH2sxxI", 0x5200, 0x9230, b"SQ", 8 * 300_000)
    (folder / "bomb.dcm").write_bytes(deflated(start if part[0] == 0xFE else b"", part * 1000, 300))
    assert "more tags than the limit" in open_images(folder).skipped.reason[0]


@pytest.mark.parametrize(("kind", "syntax"), [("JPEG", uid.JPEGBaseline8Bit), ("JPEG2000", uid.JPEG2000)])
def test_a_small_dicom_header_cannot_hide_a_large_picture(folder, kind, syntax):
    Image.new("L", (2000, 2000), 9).save(frame := io.BytesIO(), kind)
    dataset = dicom(folder / "bomb.dcm", noise(0)[..., 0])
    dataset.PixelData, dataset.file_meta.TransferSyntaxUID = encapsulate([frame.getvalue()]), syntax
    dataset.save_as(folder / "bomb.dcm")
    assert "larger than its header says" in open_images(folder).skipped.reason[0]


def test_a_small_tiff_cannot_hide_a_huge_tile(folder):
    tags = TiffImagePlugin.ImageFileDirectory_v2(header := b"II*\0\x08\0\0\0")
    tags.update({256: 16, 257: 16, 258: 8, 259: 8, 262: 1, 322: 20_000, 323: 20_000, 324: 0, 325: 8})
    (folder / "bomb.tif").write_bytes(header + tags.tobytes(8))
    assert "150 megapixels" in open_images(folder).skipped.reason[0]


def test_a_tar_whose_header_is_huge_is_refused(folder, tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        entry = archive.gettarinfo(folder / "good.png", "good.png")
        entry.pax_headers = {"comment": "x" * 2_000_000}
        archive.addfile(entry, io.BytesIO((folder / "good.png").read_bytes()))
    with pytest.raises(InputError, match="a.tar.gz is not a complete"):
        open_images(tmp_path / "a.tar.gz")


def test_doubled_links_are_refused_at_once(folder):
    doubled_links(folder, 26)
    with pytest.raises(InputError, match="images has links that reach one folder by more than 100 paths"):
        open_images(folder)


def test_a_few_links_are_followed_and_a_loop_is_listed(opened, sets, folder, tmp_path):
    save(doubled_links(folder, 2) / "deep.png", noise(1))
    (folder / "loop").symlink_to("loop")
    images = sets.open(add_path(opened, folder, Reading(), roots=[tmp_path]))
    assert images.table.file.tolist() == ["a/a/deep.png", "good.png"]
    assert images.accounting().skipped == {"duplicate": 3, "unreadable": 1}
