import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from shiftwatch.core import InputError, TemporaryError, open_images, progress
from shiftwatch.core.intake import medmnist
from shiftwatch.core.store.adding import add_medmnist
from tests.builders import noise


@pytest.fixture
def mirror(data, tmp_path, monkeypatch):
    (tmp_path / "mirror").mkdir()
    for name, source in {
        "retinamnist": "retina",
        "breastmnist": "breast",
        "breastmnist_64": "breast",
    }.items():
        (tmp_path / "mirror" / f"{name}.npz").symlink_to(data / "medmnist" / f"{source}mnist.npz")
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("SHIFTWATCH_MEDMNIST_URL", f"http://127.0.0.1:{server.server_port}")
    yield
    server.shutdown()


def test_medmnist_keeps_its_rows_labels_and_splits(data):
    path = data / "medmnist" / "breastmnist.npz"
    images, arrays = open_images(path), np.load(path)
    assert images.table.split.value_counts().to_dict() == {"train": 546, "test": 156, "val": 78}
    test = images.where({"split": ["test"]})
    assert test.table.label.tolist() == arrays["test_labels"].ravel().tolist()
    np.testing.assert_allclose(test.pixels(3)[..., 0], arrays["test_images"][3] / 255, atol=1e-6)


def test_a_multi_label_file_gets_any_finding_as_its_label(tmp_path):
    labels = np.zeros((2, 14), int)
    labels[1, 2] = 1
    np.savez(tmp_path / "chestmnist.npz", train_images=np.stack([noise(0), noise(1)]), train_labels=labels)
    table = open_images(tmp_path / "chestmnist.npz").table
    assert table.label.tolist() == table.effusion.tolist() == [0, 1]


def test_pickled_arrays_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", train_images=np.array([{"a": 1}]), train_labels=np.zeros(1))
    with pytest.raises(InputError, match="pickled objects are never loaded"):
        open_images(tmp_path / "a.npz")


def test_downloads_report_progress_and_are_checked(opened, sets, mirror):
    assert [sorted(entry.md5) for entry in medmnist.catalogue().values()] == [[28, 64, 128, 224]] * 12
    seen = []
    with progress.listening(lambda *state: seen.append(state)):
        assert len(sets.open(add_medmnist(opened, "retinamnist", 28))) == 1600
    shares = [done / total for stage, done, total in seen if stage == "Downloading"]
    assert shares[0] < shares[-1] == 1
    assert len(sets.open(add_medmnist(opened, "breastmnist", 28))) == 780
    with pytest.raises(TemporaryError, match="published checksum"):
        add_medmnist(opened, "breastmnist", 64)
    with pytest.raises(TemporaryError, match=r"pathmnist_224.npz could not be downloaded .*404"):
        add_medmnist(opened, "pathmnist", 224)
    assert len(sets.all()) == 2
