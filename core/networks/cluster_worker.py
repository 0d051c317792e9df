"""What a cluster's worker runs. It writes no image to disk."""

import numpy as np

from ..errors import InputError
from .batch import Batch
from .encoder import Identity, local_encoder


def worker_identity() -> Identity:
    return local_encoder().identity


def encode_on_worker(expected: Identity, batch: Batch) -> np.ndarray:
    if worker_identity() != expected:
        raise InputError(f"a worker of another kind has joined ({worker_identity()})")
    return local_encoder().encode(batch)
