import timm
from safetensors.torch import save_file

from tests.builders import HOSTILE, folder_of, shiftwatch
from tests.core.networks.builders import write_onnx


def test_a_plan_and_a_model_are_added_by_their_forms(server, visit, tmp_path):
    for name in "ab":
        shiftwatch("add", folder_of(tmp_path / name, 14, seed=ord(name), label=["no", "yes"] * 7))
    reviewer = visit(server.start().url + "/model")
    reviewer.upload(write_onnx(tmp_path / "red.onnx", ["logits"], size=32))
    reviewer.type("Class names", "no, yes")
    reviewer.page.get_by_label("Input size in pixels").fill("32")
    reviewer.choose("Normalisation", "From 0 to 255")
    reviewer.press("Add model")
    reviewer.sees("Check the normalisation")
    reviewer.open("Attention")
    reviewer.sees("which ONNX Runtime does not give")
    reviewer.open("Plans")
    reviewer.make_plan(HOSTILE)
    reviewer.click("Its terms and versions")
    reviewer.click("Make a new version")
    reviewer.type("Reason for the new version", "A shorter horizon")
    reviewer.press("Save the new version")
    reviewer.sees("Version 2")


def test_a_file_fills_in_its_form_and_links_keep_their_model(opened, server, visit, tmp_path):
    shiftwatch("add", folder_of(tmp_path / "a", 24, label=["no", "yes"] * 12, score=0.5))
    save_file(
        timm.create_model("resnet18", num_classes=2).state_dict(), weights := tmp_path / "Ours.safetensors"
    )
    reviewer = visit(server.start().url + "/model")
    reviewer.upload(weights)
    reviewer.sees("The file fits resnet18. It has 2 outputs")
    reviewer.type("Class names", "no, yes")
    reviewer.page.get_by_label("Input size in pixels").fill("32")
    reviewer.press("Add model")
    reviewer.sees("The model agrees with the label")
    shiftwatch("stand-in", "a", "--name=Newer")
    reviewer.click("Judge it by subgroup")
    reviewer.shows("Model outputs", "Ours")
    reviewer.press("Run")
    reviewer.sees("The scores are those of Ours")
    reviewer.page.go_back()
    reviewer.shows("Model", "Ours")
