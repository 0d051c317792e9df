"""The two frozen networks that turn a picture into features."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from ..cases.pixels.recent import WORKING_SIZE
from .properties import MEASURED, halved, measure
from .scaling import BLOCK_WIDTHS, STAGE_WIDTHS
from .weights import ENCODER, STRONG_ENCODER, normalised, pretrained

# Nearly as powerful as 224 at a third of the cost, since fine detail is measured apart.
INPUT_SIZE = WORKING_SIZE // 2
_STRONG_SIZE, _BLOCKS = 224, (2, 5, 8)


@dataclass(frozen=True)
class Backbone:
    architecture: str
    description: str
    width: int
    build: Callable[[], Any]
    features: Callable[[Any, torch.Tensor], torch.Tensor]
    """Takes the network, and pictures from 0 to 255 at the working size: batch x 3 x size x size."""


def _as_input(network: torch.nn.Module, pictures: torch.Tensor) -> torch.Tensor:
    precision = next(network.parameters()).dtype
    return normalised(pictures.permute(0, 2, 3, 1)).to(precision, memory_format=torch.channels_last)


def _resnet() -> Any:
    _fold_batch_norms(network := pretrained(ENCODER).eval())
    return network


def _fold_batch_norms(module: torch.nn.Module) -> None:
    """In a ResNet each batch norm is registered right after the convolution that it follows."""
    children = list(module.named_children())
    for (conv_name, conv), (norm_name, norm) in pairwise(children):
        if isinstance(conv, torch.nn.Conv2d) and isinstance(norm, torch.nn.BatchNorm2d):
            setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
            setattr(module, norm_name, torch.nn.Identity())
    for child in module.children():
        _fold_batch_norms(child)


def _stages_and_measurements(network: Any, pictures: torch.Tensor) -> torch.Tensor:
    """The spatial mean of each of the five stages, then the plain measurements."""
    stages = network.forward_intermediates(_as_input(network, halved(pictures)), intermediates_only=True)
    return torch.cat(
        [*(stage.mean((2, 3), dtype=torch.float32) for stage in stages), measure(pictures)], dim=1
    )


def _transformer() -> Any:
    network = pretrained(STRONG_ENCODER).eval()
    network.set_input_size(_STRONG_SIZE)
    return network


def _blocks(network: Any, pictures: torch.Tensor) -> torch.Tensor:
    """The mean and the spread of the patches after every third block. The last three blocks added no power."""
    pictures = functional.interpolate(pictures, _STRONG_SIZE, mode="bilinear", antialias=True)
    blocks = network.forward_intermediates(
        _as_input(network, pictures),
        _BLOCKS,
        norm=True,
        stop_early=True,
        output_fmt="NLC",
        intermediates_only=True,
    )
    return torch.cat([part for patches in blocks for part in torch.std_mean(patches.float(), dim=1)], dim=1)


QUICK = Backbone(
    ENCODER,
    f"five stages, {INPUT_SIZE} pixels",
    sum(STAGE_WIDTHS) + len(MEASURED),
    _resnet,
    _stages_and_measurements,
)
STRONG = Backbone(
    STRONG_ENCODER, f"three blocks, {_STRONG_SIZE} pixels", sum(BLOCK_WIDTHS), _transformer, _blocks
)
