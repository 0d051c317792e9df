"""What a cluster's worker runs. It writes no image to disk."""

import numpy as np

from ..errors import InputError
from .backbones import Backbone
from .batch import Batch
from .encoder import Identity, local_encoder


def worker_identity(backbone: Backbone) -> Identity:
    return local_encoder(backbone).identity


def encode_on_worker(backbone: Backbone, expected: Identity, batch: Batch) -> np.ndarray:
    if (own := worker_identity(backbone)) != expected:
        raise InputError(f"a worker of another kind has joined ({own})")
    return local_encoder(backbone).encode(batch)
