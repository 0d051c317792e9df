import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file

from shiftwatch.core import InputError, open_images, open_model
from shiftwatch.core.networks.checkpoint_facts import CheckpointFacts, facts_of_checkpoint
from shiftwatch.core.networks.preview import preview
from tests.builders import folder_of


@pytest.fixture(scope="module")
def five_classes(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "grader.safetensors"
    save_file(
        timm.create_model("resnet18", num_classes=5).state_dict(), path, {"classes": '["a","b","c","d","e"]'}
    )
    return path


def test_a_file_shows_its_architecture_and_its_classes(five_classes, tmp_path):
    assert facts_of_checkpoint(five_classes) == CheckpointFacts("torchvision", "resnet18", 5, tuple("abcde"))
    state = timm.create_model("efficientnet_b0", num_classes=1, in_chans=1).state_dict()
    torch.save({"state_dict": state, "class_to_idx": {"ill": 1, "well": 0}}, tmp_path / "grey.pt")
    assert facts_of_checkpoint(tmp_path / "grey.pt") == CheckpointFacts(
        "timm", "efficientnet_b0", 1, ("well", "ill")
    )
    torch.save(torchvision.models.squeezenet1_1().state_dict(), tmp_path / "rare.pt")
    assert facts_of_checkpoint(tmp_path / "rare.pt") == CheckpointFacts()


def test_a_wrong_setting_is_named_in_plain_words(five_classes):
    with pytest.raises(InputError, match="has 5 outputs, but 2 class names"):
        open_model(five_classes, ["no", "yes"], "ResNet-18", size=32)
    with pytest.raises(
        InputError, match=r"architecture resnet50 from timm\. It fits resnet18 from torchvision"
    ):
        open_model(five_classes, list("abcde"), "resnet50")


def test_a_preview_says_that_the_labels_have_other_names(five_classes, tmp_path):
    model = open_model(five_classes, list("abcde"), "resnet 18", size=32)
    [remark] = preview(model, open_images(folder_of(tmp_path / "a", 10, label=["ill", "well"] * 5)))[1]
    assert "the labels ill and well, and the model's classes are a, b, c, d and e" in remark
