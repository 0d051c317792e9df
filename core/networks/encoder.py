"""The frozen network that turns a picture into features: the spatial mean of each of its five stages."""

import threading
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils import fuse_conv_bn_eval

from .device import array, device, device_name, fast_precision
from .weights import ENCODER, PRETRAINED, file_hash, normalised, pretrained, weights_file

# As powerful in the benchmarks as 224 at half the cost, since fine detail is measured apart.
INPUT_SIZE = 160


class Encoder:
    """Safe to share between threads. The network is built only when an image is not in the cache."""

    def __init__(self, *, precision: torch.dtype | None = None) -> None:
        self.precision = precision or fast_precision()
        self.weights_hash = file_hash(weights_file(ENCODER))
        self.batch_size = 128 if device().type == "cuda" else 8
        self._building = threading.Lock()

    @property
    def description(self) -> str:
        precision = str(self.precision).removeprefix("torch.")
        return f"timm/{PRETRAINED[ENCODER]}, five stages, {INPUT_SIZE} pixels, {precision} on {device_name()}"

    @property
    def pipeline(self) -> str:
        """All that its features depend on."""
        return f"{self.description}, {self.weights_hash}"

    @cached_property
    def _network(self) -> Any:
        network = pretrained(ENCODER).eval().requires_grad_(False)
        _fold_batch_norms(network)
        return network.to(device(), self.precision, memory_format=torch.channels_last)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 pictures, batch x size x size x 3, to float32 features."""
        with self._building:
            network = self._network
        try:
            with torch.inference_mode():
                batch = normalised(torch.from_numpy(pixels).to(device())).to(self.precision)
                stages = network.forward_intermediates(batch, intermediates_only=True)
                return array(torch.cat([stage.mean((2, 3), dtype=torch.float32) for stage in stages], dim=1))
        except torch.OutOfMemoryError:
            if len(pixels) == 1:
                raise
        self.batch_size = len(pixels) // 2
        return np.concatenate([self(half) for half in np.array_split(pixels, 2)])


def _fold_batch_norms(module: torch.nn.Module) -> None:
    """In a ResNet each batch norm is registered right after the convolution that it follows."""
    children = list(module.named_children())
    for (conv_name, conv), (norm_name, norm) in pairwise(children):
        if isinstance(conv, torch.nn.Conv2d) and isinstance(norm, torch.nn.BatchNorm2d):
            setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
            setattr(module, norm_name, torch.nn.Identity())
    for child in module.children():
        _fold_batch_norms(child)


def default_encoder() -> Encoder:
    return _encoder_for(weights_file(ENCODER))


@cache
def _encoder_for(weights: Path) -> Encoder:
    return Encoder()
