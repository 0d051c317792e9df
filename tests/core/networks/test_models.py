import numpy as np
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file

from shiftwatch.core import InputError, open_images, open_model
from shiftwatch.core.checks.attention.maps import map_of
from shiftwatch.core.errors import TemporaryError
from tests.builders import folder_of, shiftwatch
from tests.core.networks.builders import write_onnx

UNIT = {"mean": (0.0,) * 3, "std": (1.0,) * 3}


@pytest.fixture
def images(tmp_path):
    return open_images(folder_of(tmp_path / "a", 6, score=0.5))


def batch_of(images):
    return torch.tensor(np.stack([images.pixels(row) for row in range(len(images))])).permute(0, 3, 1, 2)


@pytest.mark.parametrize("library", ["timm", "torchvision"])
def test_weights_give_the_networks_own_outputs(tmp_path, images, library):
    torch.manual_seed(0)
    if library == "timm":
        network, path = timm.create_model("resnet10t", num_classes=2).eval(), tmp_path / "m.safetensors"
        save_file(network.state_dict(), path)
    else:
        network, path = torchvision.models.resnet18(num_classes=1).eval(), tmp_path / "m.pt"
        torch.save(
            {"state_dict": {f"module.{name}": value for name, value in network.state_dict().items()}}, path
        )
    model = open_model(
        path,
        ["No", "Yes"],
        "resnet10t" if library == "timm" else "resnet18",
        library=library,
        size=32,
        **UNIT,
    )
    with torch.no_grad():
        logits = network(batch_of(images))
    table = model.score(images).table
    assert list(table.columns) == ["file", "patient", "score_no", "score_yes"]
    np.testing.assert_allclose(
        table.score_yes, (logits.softmax(1) if library == "timm" else logits.sigmoid())[:, -1], atol=1e-3
    )


def test_onnx_runs_and_says_why_it_has_no_maps(tmp_path, images):
    model = open_model(
        write_onnx(tmp_path / "m.onnx", ["logits"], batch=1, size=32), ["0", "1"], size=32, **UNIT
    )
    np.testing.assert_allclose(
        model.score(images).table.score_1, (2 * batch_of(images)[:, 0].mean((1, 2))).sigmoid(), atol=1e-5
    )
    with pytest.raises(InputError, match="gradients"):
        map_of(model, images, 0, "gradcam", None)


def test_wrong_settings_are_named(tmp_path, images):
    path = write_onnx(tmp_path / "m.onnx", ["logits"], batch=1, size=32)
    for build, message in (
        (lambda: open_model(path, "abc", size=32), "2 outputs, but 3 class names"),
        (lambda: open_model(path, "ab", size=64), "Correct the input size"),
        (
            lambda: open_model(write_onnx(tmp_path / "p.onnx", ["chances"], batch=1, size=32), "ab", size=32),
            "already add up to 1",
        ),
        (lambda: open_model(path, "ab", "resnet18"), "never opened"),
    ):
        with pytest.raises(InputError, match=message):
            build().score(images)
    save_file({"a": torch.zeros(1)}, tmp_path / "x.safetensors")
    with pytest.raises(InputError, match="no architecture"):
        open_model(tmp_path / "x.safetensors", "ab", "hf-hub:someone/model")


def test_muks_runs_on_a_model_whose_hash_is_recorded(tmp_path):
    sets = folder_of(tmp_path / "a", 12, level=60), folder_of(tmp_path / "b", 12, level=190, seed=1)
    [added] = shiftwatch(
        "add-model",
        write_onnx(tmp_path / "m.onnx", ["logits"], batch=1, size=32),
        "--classes",
        "no,yes",
        "--size",
        32,
        "--json",
    )
    found = shiftwatch("test", *sets, "--method", "muks", "--model", "m", "--json")
    assert found["shifted"] and found["versions"]["Model's weights (SHA-256)"] == added["hash"]


def test_a_model_that_runs_out_of_memory_gets_fewer_images_and_its_size_is_not_blamed(tmp_path, images):
    save_file(timm.create_model("resnet10t", num_classes=2).state_dict(), tmp_path / "m.safetensors")
    model = open_model(tmp_path / "m.safetensors", ["No", "Yes"], "resnet10t", size=32, **UNIT)
    network, room = model._network, [0]

    def cramped(batch):
        if len(batch) > room[0]:
            raise torch.OutOfMemoryError
        return network(batch)

    model._network = cramped
    with pytest.raises(TemporaryError, match="no memory left"):
        model.probabilities(images)
    room[0] = 2
    np.testing.assert_allclose(
        model.probabilities(images), network.cpu()(batch_of(images)).softmax(1), atol=1e-4
    )
