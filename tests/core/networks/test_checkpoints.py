"""Models as people export them give the outputs that they give in their own library."""

import io

import msgspec
import numpy as np
import onnx
import pytest
import timm
import torch
import torchvision
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import save_file
from torch import nn

from shiftwatch.core import InputError, open_images, open_model
from shiftwatch.core.checks.attention.maps import map_of
from shiftwatch.core.cli.models import add_model
from shiftwatch.core.networks.device import device_name
from shiftwatch.core.networks.features import cache_keys, computed_once
from shiftwatch.core.networks.model_settings import IMAGENET_MEAN, IMAGENET_STD, ModelSettings
from shiftwatch.core.networks.models import model_from
from tests.builders import noise, save, shiftwatch

SIZE = 80
UNIT = {"mean": (0.0,) * 3, "std": (1.0,) * 3}


@pytest.fixture
def images(tmp_path):
    for number in range(7):
        save(tmp_path / "a" / f"{number}.png", noise(number, 30 * number + 40, SIZE))
    return open_images(tmp_path / "a")


@pytest.fixture
def pixels(images):
    return torch.tensor(np.stack([images.pixels(row) for row in range(7)])).permute(0, 3, 1, 2)


def settled(network, batch, path, leave_out=()):
    """Saves it with the batch's statistics, without which random weights answer every image alike."""
    for layer in network.eval().modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.train().momentum = 1.0
    with torch.no_grad():
        network(batch)
        chances = network.eval()(batch).softmax(1)
    save_file({k: v for k, v in network.state_dict().items() if not k.startswith(leave_out)}, path)
    assert chances[:, 1].std() > 0.01
    return chances


@pytest.mark.parametrize(("name", "heads"), [("googlenet", "aux"), ("inception_v3", "AuxLogits")])
@pytest.mark.parametrize("with_heads", [True, False])
def test_a_fine_tuned_inception_gets_the_inputs_that_it_was_trained_on(
    tmp_path, images, pixels, name, heads, with_heads
):
    torch.manual_seed(0)
    # As torchvision builds them for its pretrained weights. Only the last layer is then replaced.
    network = torchvision.models.get_model(name, transform_input=True, init_weights=False)
    network.fc, path = nn.Linear(network.fc.in_features, 2), tmp_path / "m.safetensors"
    batch = torchvision.transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)(pixels)
    expected = settled(network, batch, path, () if with_heads else heads)
    model = open_model(path, "ab", name, library="torchvision", size=SIZE)
    np.testing.assert_allclose(model.probabilities(images), expected, atol=2e-3)


def test_googlenet_is_transformed_once_or_not_at_all_and_never_from_an_old_cache(tmp_path, images, pixels):
    torch.manual_seed(0)
    network = torchvision.models.googlenet(num_classes=2, init_weights=False)
    expected = settled(network, 2 * pixels - 1, path := tmp_path / "m.safetensors")
    options = {"library": "torchvision", "size": SIZE}
    signed = open_model(path, "ab", "googlenet", mean=(0.5,), std=(0.5,), **options)
    np.testing.assert_allclose(signed.probabilities(images), expected, atol=2e-3)

    stored = {"architecture": "googlenet", "classes": ("a", "b"), **options}
    key = (
        f"{signed.weights_hash}, ModelSettings(library='torchvision', architecture='googlenet', "
        f"classes=('a', 'b'), size={SIZE}, mean={IMAGENET_MEAN}, std={IMAGENET_STD}, crop=False, "
        f"probabilities=False), {device_name()}"
    )
    sizes = {"width": 2, "batch_size": 7, "stage": ""}
    computed_once(lambda rows: np.full((7, 2), 0.5), *cache_keys(images, ""), pipeline=key, **sizes)
    model = model_from(path, "m", msgspec.convert(stored, ModelSettings))
    np.testing.assert_allclose(model.probabilities(images), expected, atol=2e-3)

    arguments = "--classes a,b --architecture googlenet --library torchvision --no-transform-input"
    expected = settled(network, pixels, path)
    shiftwatch("add-model", path, *arguments.split(), "--size", SIZE, "--normalisation", "unit")
    np.testing.assert_allclose(load_model(MODELS.all()[0]).probabilities(images), expected, atol=2e-3)


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2", "googlenet", "timm"])
def test_a_one_channel_network(tmp_path, images, pixels, name):
    torch.manual_seed(0)
    library, name = ("timm", "mobilenetv3_small_050") if name == "timm" else ("torchvision", name)
    if library == "timm":
        network = timm.create_model(name, num_classes=2, in_chans=1)
    else:
        options = {"init_weights": False} if name == "googlenet" else {}
        network = torchvision.models.get_model(name, num_classes=2, **options)
        place, old = next((n, m) for n, m in network.named_modules() if isinstance(m, nn.Conv2d))
        new = nn.Conv2d(
            1, old.out_channels, old.kernel_size, old.stride, old.padding, bias=name == "resnet18"
        )
        network.set_submodule(place, new)
    expected = settled(network, pixels.mean(1, keepdim=True), path := tmp_path / "m.safetensors")
    model = open_model(path, "ab", name, library=library, size=SIZE, **UNIT)
    np.testing.assert_allclose(model.probabilities(images), expected, atol=2e-3)
    assert any(map_of(model, images, 0, "gradcam", target).heat for target in "ab")


def write_onnx(path, outputs, batch="n"):
    """The logits are minus and plus the mean red; every other output follows from them."""
    weights = {"w": [[-1, 1], [0, 0], [0, 0]], "difference": [[-1], [1]]}
    nodes = [
        helper.make_node("GlobalAveragePool", ["x"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["features"]),
        helper.make_node("MatMul", ["features", "w"], ["logits"]),
        helper.make_node("MatMul", ["logits", "difference"], ["logit"]),
        helper.make_node("Softmax", ["logits"], ["chances"]),
        helper.make_node("Sigmoid", ["logit"], ["chance"]),
        helper.make_node("Neg", ["logits"], ["other"]),
        helper.make_node("ArgMax", ["logits"], ["label"], axis=1, keepdims=0),
        helper.make_node("Cast", ["label"], ["float label"], to=TensorProto.FLOAT),
    ]
    kinds = [TensorProto.INT64 if name == "label" else TensorProto.FLOAT for name in outputs]
    graph = helper.make_graph(
        nodes,
        "red",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 3, SIZE, SIZE])],
        [helper.make_tensor_value_info(name, kind, None) for name, kind in zip(outputs, kinds, strict=True)],
        [numpy_helper.from_array(np.array(values, np.float32), name) for name, values in weights.items()],
    )
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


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


def test_where_the_outputs_cannot_decide_the_user_is_asked(tmp_path, images, pixels):
    path = write_onnx(tmp_path / "m.onnx", ["logits", "other"])
    settings = ModelSettings("onnx", "", ("a", "b"), SIZE, **UNIT)
    with pytest.raises(InputError, match="could be its scores: logits and other. Name the output"):
        add_model(io.BytesIO(path.read_bytes()), "m.onnx", "m", settings)
    assert_scores_red(model_from(path, "stored without the question", settings), images, pixels)

    with pytest.raises(InputError, match="could be its scores: chances and other"):
        open_model(write_onnx(path, ["chances", "other"]), "ab", size=SIZE)
    path = write_onnx(path, ["other", "logits"])
    assert_scores_red(open_model(path, "ab", size=SIZE, output="logits", **UNIT), images, pixels)
    with pytest.raises(InputError, match="no output 'y'. Name one of other and logits"):
        open_model(path, "ab", size=SIZE, output="y")
    with pytest.raises(InputError, match="only the class that it chose"):
        open_model(write_onnx(path, ["label"]), "ab", size=SIZE)
