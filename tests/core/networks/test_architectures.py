import msgspec
import numpy as np
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file
from torch import nn

from shiftwatch.core import open_model
from shiftwatch.core.checks.attention.maps import map_of
from shiftwatch.core.networks.encoder import SOFTWARE
from shiftwatch.core.networks.features import cache_keys, computed_once
from shiftwatch.core.networks.hardware import device_name
from shiftwatch.core.networks.model_settings import IMAGENET_MEAN, IMAGENET_STD, ModelSettings
from shiftwatch.core.networks.models import model_from
from tests.builders import shiftwatch
from tests.core.networks.builders import SIZE, UNIT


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


def test_googlenet_is_transformed_once_or_not_at_all_and_never_from_an_old_cache(
    models, tmp_path, images, pixels
):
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
        f"probabilities=False), {device_name()}, {SOFTWARE}"
    )
    sizes = {"width": 2, "batch_size": 7, "stage": ""}
    computed_once(
        images.home, lambda rows: np.full((7, 2), 0.5), cache_keys(images, ""), pipeline=key, **sizes
    )
    model = model_from(path, "m", msgspec.convert(stored, ModelSettings))
    np.testing.assert_allclose(model.probabilities(images), expected, atol=2e-3)

    arguments = "--classes a,b --architecture googlenet --library torchvision --no-transform-input"
    expected = settled(network, pixels, path)
    shiftwatch("add-model", path, *arguments.split(), "--size", SIZE, "--normalisation", "unit")
    np.testing.assert_allclose(models.load(models.all()[0]).probabilities(images), expected, atol=2e-3)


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
