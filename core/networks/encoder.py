"""A backbone at work on a device."""

import threading
from abc import ABC, abstractmethod
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL

from .. import parallel
from .arrays import array
from .backbones import QUICK, Backbone
from .batch import Batch
from .hardware import device_name, fast_precision, on_gpu
from .weight_files import PRETRAINED, weights_file, weights_hash

SOFTWARE = f"steps 3, torch {version('torch')}, Pillow {PIL.__version__}"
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

    backbone: Backbone
    identity: Identity
    batch_size: int
    batches_at_once: int

    @abstractmethod
    def encode(self, batch: Batch) -> np.ndarray:
        """The backbone's features, a float32 row an image."""


class LocalEncoder(Encoder):
    """torch is imported and the network is built only when an image is not in the cache."""

    def __init__(self, backbone: Backbone = QUICK, *, precision: str | None = None) -> None:
        self.backbone, self._precision = backbone, precision or fast_precision()
        description = (
            f"timm/{PRETRAINED[backbone.architecture]}, {backbone.description}, "
            f"{self._precision} on {device_name()}"
        )
        self.identity = Identity(description, weights_hash(weights_file(backbone.architecture)), SOFTWARE)
        self.batch_size, self.batches_at_once = 128 if on_gpu() else 8, parallel.WORKERS
        self._building = threading.Lock()

    @cached_property
    def _network(self) -> Any:
        import torch

        from .device import device

        network = self.backbone.code.build().requires_grad_(False)
        return network.to(device(), getattr(torch, self._precision), memory_format=torch.channels_last)

    def encode(self, batch: Batch) -> np.ndarray:
        from .device import within_memory

        return within_memory(self.features, batch.decoded())

    def features(self, pixels: np.ndarray) -> np.ndarray:
        """Of decoded pictures."""
        from .device import tensor

        with self._building:
            network = self._network
        return array(
            self.backbone.code.features(network, tensor(pixels).permute(0, 3, 1, 2).contiguous().float())
        )


def local_encoder(backbone: Backbone = QUICK) -> LocalEncoder:
    return _encoder_for(backbone, weights_file(backbone.architecture))


@cache
def _encoder_for(backbone: Backbone, weights: Path) -> LocalEncoder:
    return LocalEncoder(backbone)
