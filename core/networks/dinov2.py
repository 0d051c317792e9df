"""DINOv2 ViT-S/14 (Oquab et al. 2024)."""

from typing import Any

import torch
from torch.nn import functional

from .backbones import STRONG, STRONG_SIZE
from .weights import input_for, pretrained

_BLOCKS = (2, 5, 8)


def build() -> Any:
    network = pretrained(STRONG.architecture).eval()
    network.set_input_size(STRONG_SIZE)
    return network


def features(network: Any, pictures: torch.Tensor) -> torch.Tensor:
    """The mean and the spread of the patches after every third block. The last three blocks added no power."""
    pictures = functional.interpolate(pictures, STRONG_SIZE, mode="bilinear", antialias=True)
    blocks = network.forward_intermediates(
        input_for(network, pictures),
        _BLOCKS,
        norm=True,
        stop_early=True,
        output_fmt="NLC",
        intermediates_only=True,
    )
    return torch.cat([part for patches in blocks for part in torch.std_mean(patches.float(), dim=1)], dim=1)
