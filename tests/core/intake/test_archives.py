import gc
import io
import resource
import tarfile
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image

from shiftwatch.core import InputError, open_images
from shiftwatch.core.cases import limits
from tests.builders import noise, save, shiftwatch


def png(seed):
    written = io.BytesIO()
    Image.fromarray(noise(seed)).save(written, "PNG")
    return written.getvalue()


def pack(path, entries):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in entries.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, content in entries.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def zip_bomb(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.png", b"")
        archive.filelist[0].file_size = 500 * 10**9
    return [path]


def tar_bomb(path):
    member = tarfile.TarInfo("a.png")
    member.size = 500 * 10**9
    path.write_bytes(member.tobuf())
    return [path]


def deep_nest(path):
    return [pack(path.with_suffix(".zip"), {"d/" * 500 + "a.png": png(0)})]


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "file", "x"
    book.save(path)
    return [save(path.parent / "images" / "a.png", noise(0)).parent, "--table", path]


def huge_table(path):
    with path.open("wb") as stream:
        stream.truncate(5 * 10**9)
    return [save(path.parent / "images" / "a.png", noise(0)).parent, "--table", path]


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_nested_folders_accents_and_litter(tmp_path, workspace, name):
    entries = {
        unicodedata.normalize("NFD", "export/März/é.png"): png(0),
        "export\\眼底\\b.png": png(1),
        "export/table.csv": "file,patient\nMärz/é.png,1\n眼底/b.png,2\n".encode(),
        "export/.DS_Store": b"x",
        "export/März/._é.png": b"x",
        "__MACOSX/export/._table.csv": b"x",
    }
    images = open_images(pack(tmp_path / name, entries))
    assert dict(images.table.values[:, :2]) == {"März/é.png": "1", "眼底/b.png": "2"}
    assert images.skipped.empty
    images = images.select([1])
    gc.collect()
    np.testing.assert_allclose(images.pixels(0), noise(1) / 255, atol=1e-6)
    del images
    gc.collect()
    assert not list((workspace / "scratch").iterdir())


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_no_entry_escapes(tmp_path, name):
    entries = {
        "ok.png": png(0),
        "../../../out.png": png(1),
        "..\\..\\..\\out.png": png(2),
        f"{tmp_path}/out.png": png(3),
    }
    images = open_images(pack(tmp_path / name, entries))
    assert not (tmp_path / "out.png").exists()
    assert images.skipped.reason.str.contains("outside the archive").sum() == 2


def test_links_in_a_tar_are_not_followed(tmp_path):
    outside = save(tmp_path / "outside.png", noise(5))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(save(tmp_path / "ok.png", noise(0)), "ok.png")
        link = tarfile.TarInfo("link.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        archive.addfile(link)
    images = open_images(tmp_path / "a.tar")
    assert (images.table.file.tolist(), images.skipped.file.tolist()) == (["ok.png"], ["link.png"])


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_an_archive_cut_short_is_refused(tmp_path, name):
    path = pack(tmp_path / name, {f"{number}.png": png(number) for number in range(9)})
    path.write_bytes(path.read_bytes()[:15000])
    with pytest.raises(InputError, match=f"{name} is not a complete"):
        open_images(path)


@pytest.mark.parametrize("build", [zip_bomb, tar_bomb, deep_nest, far_cell, huge_table])
def test_input_past_a_limit_is_refused_within_small_memory_and_time(tmp_path, build):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (15, 15))

    done = shiftwatch("inspect", *build(tmp_path / "input"), status=2, preexec_fn=cap)
    assert "limit" in done.stderr


def test_too_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILES_A_SET", 2)
    archive = pack(tmp_path / "a.zip", {f"{number}.png": png(number) for number in range(3)})
    zipfile.ZipFile(archive).extractall(tmp_path / "a")
    for source in (archive, tmp_path / "a"):
        with pytest.raises(InputError, match="more than 2 files"):
            open_images(source)
