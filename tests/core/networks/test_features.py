import numpy as np
import pytest
from PIL import Image

from shiftwatch.core import open_images
from shiftwatch.core.cases.image_set import decoded_alike
from shiftwatch.core.cases.preprocessing import Preprocessing
from shiftwatch.core.networks.default_encoder import default_encoder
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.features import encode
from tests.builders import dicom, folder_of, noise, save


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    return tmp_path / "images"


class Counting(LocalEncoder):
    seen = 0

    def encode(self, batch):
        self.seen += len(batch.originals)
        return super().encode(batch)


def test_lossless_containers_give_the_same_features(folder):
    picture = noise(0, size=600)
    for name in ("a.png", "b.bmp", "c.TIFF", "d.webp"):
        save(folder / name, picture, lossless=True)
    save(folder / "png-called.jpg", Image.fromarray(picture).convert("RGBA"), format="PNG")
    dicom(folder / "no extension", picture, "RGB")
    images = open_images(folder)
    features = encode(images, default_encoder()).stages
    assert len(features) == 6
    assert images.records.picture.nunique() == 1
    np.testing.assert_allclose(features, np.tile(features[0], (6, 1)), atol=1e-5)


def test_a_jpeg_and_its_png_copy_get_the_same_features_when_compared(tmp_path):
    jpeg = save(tmp_path / "a" / "x.jpg", noise(0, size=600))
    save(tmp_path / "b" / "x.png", Image.open(jpeg))
    sets = decoded_alike(open_images(tmp_path / "a"), open_images(tmp_path / "b"))
    first, second = (encode(images, default_encoder()).stages for images in sets)
    np.testing.assert_array_equal(first, second)


def test_each_image_is_encoded_once_for_each_pipeline(tmp_path):
    images, encoder = open_images(folder_of(tmp_path / "a", 3)), Counting(precision="float32")
    first = encode(images, encoder)
    again = encode(open_images(folder_of(tmp_path / "copy", 3)), encoder)
    assert encoder.seen == 3
    np.testing.assert_array_equal(first.stages, again.stages)
    encode(images.prepared_as(Preprocessing(crop=True)), encoder)
    assert encoder.seen == 6
    other = Counting(precision="bfloat16")
    encode(images, other)
    assert other.seen == 3


def test_the_number_of_workers_changes_nothing(tmp_path, monkeypatch):
    results = []
    for workers in (1, 3):
        encoder = LocalEncoder()
        encoder.batches_at_once = workers
        monkeypatch.setenv("SHIFTWATCH_HOME", str(tmp_path / str(workers)))
        results.append(encode(open_images(folder_of(tmp_path / "a", 20)), encoder).stages)
    np.testing.assert_array_equal(*results)
