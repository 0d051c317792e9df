import shutil

import numpy as np
import pytest

from shiftwatch.core import open_images
from tests.builders import noise, save


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    return tmp_path / "images"


def test_every_file_is_accounted_for(folder):
    for number in range(20):
        save(folder / f"good{number}.jpg", noise(number, size=128))
    (folder / "short.jpg").write_bytes((folder / "good0.jpg").read_bytes()[:2000])
    save(folder / "black.png", np.zeros((32, 32), np.uint8))
    (folder / "pointer.png").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
    (folder / "notes.txt").write_text("hello")
    (folder / "Thumbs.db").write_text("")
    (folder / "gone.png").symlink_to(folder / "nowhere")
    images = open_images(folder)
    reasons = dict(images.skipped[["file", "reason"]].values)
    assert len(images) == 20 and images.system_files == 1 and len(reasons) == 5
    expected = {"short.jpg": "Cut short", "black.png": "Blank", "pointer.png": "Git LFS", "gone.png": "link"}
    assert all(word in reasons[file] for file, word in expected.items())
    assert images.accounting().lost == 4


def test_reused_names_stay_apart_and_copies_are_reported(folder):
    save(folder / "train" / "1.png", noise(0))
    save(folder / "test" / "1.png", noise(1))
    shutil.copy(folder / "test" / "1.png", folder / "test" / "2.png")
    images = open_images(folder)
    assert images.table["file"].tolist() == ["test/1.png", "train/1.png"]
    assert images.skipped.values.tolist() == [
        ["test/2.png", "Duplicate of test/1.png, byte for byte.", "duplicate"]
    ]


def test_idrid_has_six_duplicates(data):
    images = open_images(data / "idrid")
    assert (len(images), images.accounting().skipped) == (510, {"duplicate": 6})
