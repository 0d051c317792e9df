from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import pytest
import timm
import torch
import torchvision
from onnx import helper, numpy_helper
from PIL import Image
from safetensors.torch import save_file
from torch import nn

from shiftwatch.core import InputError, open_images, open_model, shift_test, train_stand_in
from shiftwatch.core.cases.thumbnails import with_heat
from shiftwatch.core.checks.attention.activation import activation_map
from shiftwatch.core.checks.attention.maps import map_of
from shiftwatch.core.checks.attention.result import CAM_METHODS
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.history.exports import run_pdf
from shiftwatch.core.intake.assembly import Reading
from shiftwatch.core.networks.model_settings import ModelSettings
from shiftwatch.core.networks.models import Model
from shiftwatch.core.store.adding import add_path
from tests.builders import folder_of, pdf_text, save, shiftwatch

UNIT = {"mean": (0.0,) * 3, "std": (1.0,) * 3}


@pytest.fixture
def images(tmp_path):
    return open_images(folder_of(tmp_path / "a", 6, score=0.5))


def batch_of(images):
    return torch.tensor(np.stack([images.pixels(row) for row in range(len(images))])).permute(0, 3, 1, 2)


def write_onnx(path, softmax=False):
    """Logits: minus and plus the mean red."""
    weights = numpy_helper.from_array(np.array([[-1, 1], [0, 0], [0, 0]], np.float32), "w")
    nodes = [
        helper.make_node("GlobalAveragePool", ["x"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["flat"]),
        helper.make_node("MatMul", ["flat", "w"], ["logits"]),
        helper.make_node("Softmax" if softmax else "Identity", ["logits"], ["y"]),
    ]
    ends = [
        [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s)]
        for n, s in (("x", [1, 3, 32, 32]), ("y", [1, 2]))
    ]
    graph = helper.make_graph(nodes, "red", *ends, [weights])
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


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
    model = open_model(write_onnx(tmp_path / "m.onnx"), ["0", "1"], size=32, **UNIT)
    np.testing.assert_allclose(
        model.score(images).table.score_1, (2 * batch_of(images)[:, 0].mean((1, 2))).sigmoid(), atol=1e-5
    )
    with pytest.raises(InputError, match="gradients"):
        map_of(model, images, 0, "gradcam", None)


def test_wrong_settings_are_named(tmp_path, images):
    path = write_onnx(tmp_path / "m.onnx")
    for build, message in (
        (lambda: open_model(path, "abc", size=32), "2 outputs, but 3 class names"),
        (lambda: open_model(path, "ab", size=64), "Correct the input size"),
        (
            lambda: open_model(write_onnx(tmp_path / "p.onnx", softmax=True), "ab", size=32),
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
        "add-model", write_onnx(tmp_path / "m.onnx"), "--classes", "no,yes", "--size", 32, "--json"
    )
    found = shiftwatch("test", *sets, "--method", "muks", "--model", "m", "--json")
    assert found["shifted"] and found["versions"]["Model's weights (SHA-256)"] == added["hash"]


def test_a_stand_in_is_blind_to_the_images_that_it_scores(tmp_path):
    """The labels are noise, so any skill on the reference would be memory, and would look like a shift."""
    reference = add_path(folder_of(tmp_path / "a", 60, each=2, label=np.repeat([0, 1] * 30, 2)), Reading())
    model = load_model(add_stand_in(reference))
    table = model.score(open_images(tmp_path / "a")).table
    assert ((table.score_1 > 0.5) == table.label).mean() < 0.68
    run = run_shift_test(
        reference,
        add_path(folder_of(tmp_path / "b", 60, each=2, seed=1), Reading()),
        Settings("muks"),
        model=model,
    )
    assert run.headline == "No shift detected" and "is a stand-in" in pdf_text(run_pdf(run))


@pytest.mark.parametrize(
    "options", [{}, {"network": "shallow", "resolution": 32, "epochs": 25}], ids=["features", "pixels"]
)
def test_a_stand_in_learns(tmp_path, options):
    for name, level, seed in (("dark", 40, 0), ("bright", 210, 1)):
        (folder_of(tmp_path / "a" / name, 40, level=level, seed=seed) / "table.csv").unlink()
    images = open_images(tmp_path / "a", one_per_patient=True)
    scored = train_stand_in(images, **options).score(images)
    assert ((scored.table.score_dark > 0.5) == (scored.table.label == "dark")).mean() > 0.9
    halves = scored.select(scored.table.label == "dark"), scored.select(scored.table.label == "bright")
    assert "Model outputs" in [part.name for part in shift_test(*halves).evidence]


def brightness_network(signs):
    network = nn.Sequential(
        nn.Conv2d(3, 1, 4, 4), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(1, len(signs))
    )
    for parameter, value in zip(
        network.parameters(), (0.02, 0, torch.tensor(signs)[:, None], 0), strict=True
    ):
        parameter.data[:] = value
    return network.requires_grad_(False)


class Wrapped(Model):
    def __init__(self, network, **settings):
        super().__init__("Test", ModelSettings("timm", "x", ("no", "yes"), 64, **UNIT, **settings), "")
        self.network = network

    def network_for(self, images, row):
        return self.network


@pytest.fixture
def spot(tmp_path):
    """A wide picture, a dim disc in it, and a bright spot at x = 330, y = 60."""
    y, x = np.mgrid[:200, :500]
    pixels = 30 * (np.hypot(x - 300, y - 100) < 95) + 220 * (np.hypot(x - 330, y - 60) < 14)
    return open_images(save(tmp_path / "spot" / "a.png", pixels.astype(np.uint8)).parent)


@pytest.mark.parametrize("method", CAM_METHODS)
@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("signs", [(-1.0, 1.0), (1.0,)], ids=["two outputs", "one sigmoid"])
def test_overlays_of_a_frozen_network_align_with_the_original(spot, method, crop, signs):
    view = map_of(Wrapped(brightness_network(signs), crop=crop), spot, 0, method, "yes")
    green = np.asarray(with_heat(Image.new("RGB", (500, 200)), view.heat, 1))[..., 1]
    y, x = np.argwhere(green >= green.max() - 5).mean(0)
    assert abs(x - 330) < 16 and abs(y - 60) < 10


def test_only_negative_evidence_gets_a_plain_message(spot):
    view = map_of(Wrapped(brightness_network((-1.0, 1.0))), spot, 0, "gradcam", "no")
    assert view.heat is None and "nothing here speaks for this class" in view.caption


@pytest.mark.parametrize(
    "build",
    [
        lambda: timm.create_model("vit_tiny_patch16_224", img_size=64, depth=2, num_classes=2),
        lambda: timm.create_model(
            "vit_tiny_patch16_224", img_size=64, depth=2, num_classes=2, reg_tokens=4, global_pool="avg"
        ),
        lambda: torchvision.models.VisionTransformer(64, 16, 2, 2, 32, 32, num_classes=2),
        lambda: timm.create_model(
            "swin_tiny_patch4_window7_224", img_size=64, depths=(1, 1), num_heads=(1, 1), num_classes=2
        ),
        lambda: timm.create_model("convnext_atto", num_classes=2),
    ],
    ids=["vit", "registers", "torchvision vit", "swin", "convnext"],
)
def test_the_layer_is_found_in_other_architectures(build):
    torch.manual_seed(0)
    network = build()
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    batch = torch.randn(1, 3, 64, 64)
    assert max(activation_map(network, batch, "gradcam", target)[0].std() for target in (0, 1)) > 0.05


def test_threads_that_share_a_model_get_their_own_maps(images):
    torch.manual_seed(0)
    model = Wrapped(timm.create_model("resnet10t", num_classes=2).eval())
    model.settings = replace(model.settings, size=128)
    alone = [map_of(model, images, row, "gradcam", None) for row in range(6)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda row: map_of(model, images, row, "gradcam", None), range(6))) == alone
    assert len({str(view.heat and view.heat.grid) for view in alone}) > 1
