"""The frozen network that turns a picture into features: the spatial mean of each of its five stages."""

import threading
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL
import torch
from torch.nn.utils import fuse_conv_bn_eval

from .. import parallel
from ..cases.pixels.recent import WORKING_SIZE
from .batch import Batch
from .device import array, device, device_name, fast_precision
from .properties import halved, measure
from .weights import ENCODER, PRETRAINED, normalised, pretrained, weights_file, weights_hash

# Nearly as powerful as 224 at a third of the cost, since fine detail is measured apart.
INPUT_SIZE = WORKING_SIZE // 2
SOFTWARE = f"steps 3, torch {torch.__version__}, Pillow {PIL.__version__}"
"""Names the steps from a file to a network's output; change the number when they change."""


class Identity(NamedTuple):
    """All that features depend on. Those of two identities are never compared."""

    description: str
    weights_hash: str
    software: str

    def __str__(self) -> str:
        return f"{self.description}, weights {self.weights_hash[:8]}, {self.software}"

    @property
    def network(self) -> str:
        return f"{self.description}, {self.weights_hash}"


class Encoder(ABC):
    """Safe to share between threads."""

    identity: Identity
    batch_size: int
    batches_at_once: int

    @abstractmethod
    def encode(self, batch: Batch) -> np.ndarray:
        """A float32 row an image: the stages' features, then the measurements."""


class LocalEncoder(Encoder):
    """The network is built only when an image is not in the cache."""

    def __init__(self, *, precision: torch.dtype | None = None, device_decoding: bool | None = None) -> None:
        on_gpu = device().type == "cuda"
        self._precision = precision or fast_precision()
        self._device_decoding = on_gpu if device_decoding is None else device_decoding
        description = (
            f"timm/{PRETRAINED[ENCODER]}, five stages, {INPUT_SIZE} pixels, "
            f"{str(self._precision).removeprefix('torch.')} on {device_name()}"
        ) + (", which decodes JPEGs" if self._device_decoding else "")
        self.identity = Identity(description, weights_hash(weights_file(ENCODER)), SOFTWARE)
        self.batch_size, self.batches_at_once = 128 if on_gpu else 8, parallel.WORKERS
        self._building = threading.Lock()
        # One batch at a time has the GPU and its memory, while the other threads read the next ones.
        self._turn: AbstractContextManager = threading.Lock() if on_gpu else nullcontext()

    @cached_property
    def _network(self) -> Any:
        network = pretrained(ENCODER).eval().requires_grad_(False)
        _fold_batch_norms(network)
        return network.to(device(), self._precision, memory_format=torch.channels_last)

    def encode(self, batch: Batch) -> np.ndarray:
        if len(batch.originals) <= self.batch_size:
            try:
                return self._encode_whole(batch)
            except torch.OutOfMemoryError:
                if len(batch.originals) == 1:
                    raise
            self.batch_size = len(batch.originals) // 2
        return np.concatenate([self.encode(half) for half in batch.halves()])

    @torch.inference_mode()
    def _encode_whole(self, batch: Batch) -> np.ndarray:
        on_host = None if self._device_decoding and batch.is_jpeg else batch.decoded_by_pillow()
        with self._turn:
            pictures = batch.decoded_on_device() if on_host is None else on_host.to(device())
            pictures = pictures.contiguous().float()
            return array(torch.cat([self.stage_means(halved(pictures)), measure(pictures)], dim=1))

    def stage_means(self, pictures: torch.Tensor) -> torch.Tensor:
        """Of pictures from 0 to 255, batch x 3 x size x size."""
        with self._building:
            network = self._network
        inputs = normalised(pictures.permute(0, 2, 3, 1))
        inputs = inputs.to(self._precision, memory_format=torch.channels_last)
        stages = network.forward_intermediates(inputs, intermediates_only=True)
        return torch.cat([stage.mean((2, 3), dtype=torch.float32) for stage in stages], dim=1)


def _fold_batch_norms(module: torch.nn.Module) -> None:
    """In a ResNet each batch norm is registered right after the convolution that it follows."""
    children = list(module.named_children())
    for (conv_name, conv), (norm_name, norm) in pairwise(children):
        if isinstance(conv, torch.nn.Conv2d) and isinstance(norm, torch.nn.BatchNorm2d):
            setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
            setattr(module, norm_name, torch.nn.Identity())
    for child in module.children():
        _fold_batch_norms(child)


def local_encoder() -> LocalEncoder:
    return _encoder_for(weights_file(ENCODER))


@cache
def _encoder_for(weights: Path) -> LocalEncoder:
    return LocalEncoder()
