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
    reviewer.open("Surveillance")
    reviewer.make_plan(HOSTILE)
    reviewer.click("Terms and versions")
    reviewer.click("Make a new version")
    reviewer.type("Reason for the new version", "A shorter horizon")
    reviewer.press("Save the new version")
    reviewer.sees("Version 2")
