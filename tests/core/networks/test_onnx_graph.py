import io

import numpy as np
import pytest

from shiftwatch.core import InputError, open_model
from shiftwatch.core.networks.model_settings import ModelSettings
from shiftwatch.core.networks.models import model_from
from tests.core.networks.builders import SIZE, UNIT, write_onnx


def assert_scores_red(model, images, pixels):
    expected = (2 * pixels[:, 0].mean((1, 2))).sigmoid()
    np.testing.assert_allclose(model.probabilities(images)[:, 1], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("outputs", "probabilities"),
    [
        (["label", "logits"], False),
        (["label", "logit"], False),
        (["float label", "logit"], False),
        (["label", "chances"], True),
        (["features", "chances", "logit", "logits"], False),
        (["logits", "chances"], True),
        (["chance", "logit"], False),
    ],
)
def test_the_scores_are_found_among_onnx_outputs(tmp_path, images, pixels, outputs, probabilities):
    path = write_onnx(tmp_path / "m.onnx", outputs)
    assert_scores_red(open_model(path, "ab", size=SIZE, probabilities=probabilities, **UNIT), images, pixels)


@pytest.mark.parametrize("batch", [4, 16])
def test_a_fixed_batch_size_also_scores_a_short_batch(tmp_path, images, pixels, batch):
    path = write_onnx(tmp_path / "m.onnx", ["logits"], batch)
    assert_scores_red(open_model(path, "ab", size=SIZE, **UNIT), images, pixels)
    with pytest.raises(InputError, match="takes 80 x 80 pixels, not 64. Correct the input size"):
        open_model(path, "ab", size=64)


def test_where_the_outputs_cannot_decide_the_user_is_asked(models, tmp_path, images, pixels):
    path = write_onnx(tmp_path / "m.onnx", ["logits", "other"])
    settings = ModelSettings("onnx", "", ("a", "b"), SIZE, **UNIT)
    with pytest.raises(InputError, match="could be its scores: logits and other. Name the output"):
        models.add(io.BytesIO(path.read_bytes()), "m.onnx", "m", settings)
    assert_scores_red(model_from(path, "stored without the question", settings), images, pixels)

    with pytest.raises(InputError, match="could be its scores: chances and other"):
        open_model(write_onnx(path, ["chances", "other"]), "ab", size=SIZE)
    path = write_onnx(path, ["other", "logits"])
    assert_scores_red(open_model(path, "ab", size=SIZE, output="logits", **UNIT), images, pixels)
    with pytest.raises(InputError, match="no output 'y'. Name one of other and logits"):
        open_model(path, "ab", size=SIZE, output="y")
    with pytest.raises(InputError, match="only the class that it chose"):
        open_model(write_onnx(path, ["label"]), "ab", size=SIZE)
