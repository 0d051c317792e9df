"""What a cluster's worker runs. It writes no image to disk."""

import numpy as np

from ..errors import InputError
from ..images.corruptions import Corruption
from ..images.original import Original
from .batch import Batch
from .encoder import local_encoder


def identity() -> tuple[str, ...]:
    return tuple(local_encoder().identity)


def encode(
    expected: tuple[str, ...], originals: list[tuple], corruption: tuple | None, crop: bool
) -> np.ndarray:
    if identity() != tuple(expected):
        raise InputError(f"a worker of another kind has joined ({local_encoder().identity})")
    batch = Batch(
        [Original(*each) for each in originals], Corruption(*corruption) if corruption else None, crop
    )
    return local_encoder().encode(batch)
