"""A marker goes into every place of a file that can hold one. The copy lacks it, and shows the same pixels."""

import zlib

import pytest

from tests.core.intake.copies.builders import FILES, MARK, PICTURE, chunk, saved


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
