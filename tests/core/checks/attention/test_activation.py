import pytest
import timm
import torch
import torchvision

from shiftwatch.core.checks.attention.activation import activation_map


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
