"""ResNet-18, and the plain measurements."""

from itertools import pairwise
from typing import Any

import torch
from torch.nn.utils import fuse_conv_bn_eval

from .backbones import QUICK
from .properties import halved, measure
from .weights import input_for, pretrained


def build() -> Any:
    _fold_batch_norms(network := pretrained(QUICK.architecture).eval())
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


def features(network: Any, pictures: torch.Tensor) -> torch.Tensor:
    """The spatial mean of each of the five stages, then the plain measurements."""
    stages = network.forward_intermediates(input_for(network, halved(pictures)), intermediates_only=True)
    return torch.cat(
        [*(stage.mean((2, 3), dtype=torch.float32) for stage in stages), measure(pictures)], dim=1
    )
