"""Run a network over a set: streaming, each image once, remembered by content and pipeline."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .. import progress
from ..cache import content_cache
from ..cases.image_set import ImageSet
from ..files import digest_of
from ..home import Home
from ..parallel import WORKERS, chunks, in_order
from .backbones import MEASURED
from .batch import Batch
from .encoder import Encoder

Keys = list[tuple[str, str]]
"""For each image its file's digest, and all else that decides which pixels a network gets."""
Fetch = Callable[[Sequence[int]], Batch]
"""Fetches the images at these positions of the keys."""


@dataclass(frozen=True)
class Features:
    """A row an image."""

    stages: np.ndarray
    properties: pd.DataFrame


def encode(images: ImageSet, encoder: Encoder) -> Features:
    """With the quick encoder."""
    features = _split(encoded(images, encoder, stage=f"Looking at {images.name}"))
    features.properties["size"] = np.sqrt(images.records[["width", "height"]].to_numpy(float).prod(axis=1))
    return features


def encoded(images: ImageSet, encoder: Encoder, *, stage: str) -> np.ndarray:
    """What any encoder gives, a row an image."""

    def batch(rows: Sequence[int]) -> Batch:
        return Batch([images.original(row) for row in rows], images.corruption, images.preprocessing)

    return _values(images.home, batch, cache_keys(images, images.preprocessing.cache_key), encoder, stage)


def encode_batches(home: Home, batch: Fetch, keys: Keys, encoder: Encoder, *, stage: str) -> Features:
    return _split(_values(home, batch, keys, encoder, stage))


def _split(values: np.ndarray) -> Features:
    stages, measured = np.split(values, [-len(MEASURED)], axis=1)
    return Features(stages, pd.DataFrame(measured, columns=list(MEASURED)))


def _values(home: Home, batch: Fetch, keys: Keys, encoder: Encoder, stage: str) -> np.ndarray:
    return computed_once(
        home,
        lambda rows: encoder.encode(batch(rows)),
        keys,
        pipeline=f"{encoder.identity.network}, {encoder.identity.software}",
        width=encoder.backbone.width,
        batch_size=encoder.batch_size,
        batches_at_once=encoder.batches_at_once,
        stage=stage,
    )


def cache_keys(images: ImageSet, variant: str) -> Keys:
    parts = (images.records[name].tolist() for name in ("digest", "shortcut", "scale", "low", "high"))
    variant = f"{variant} {images.corruption}"
    return [
        (digest, f"{variant} {quick} {(low, high) if scale else ''}")
        for digest, quick, scale, low, high in zip(*parts, strict=True)
    ]


def computed_once(
    home: Home,
    compute: Callable[[Sequence[int]], np.ndarray],
    keys: Keys,
    *,
    pipeline: str,
    width: int,
    batch_size: int,
    stage: str,
    batches_at_once: int | None = None,
) -> np.ndarray:
    """`compute` for every row, from the cache where this pipeline has seen the image before."""
    hashed = {variant: digest_of(f"{pipeline}, {variant}".encode())[:16] for variant in {v for _, v in keys}}
    entries = [(digest, hashed[variant]) for digest, variant in keys]
    # One array from the start: a list of small batch results fragments the heap until memory runs out.
    values = np.empty((len(keys), width), dtype=np.float32)
    with content_cache(home) as cache:
        missing = []
        for row, entry in enumerate(entries):
            if known := cache.get(*entry):
                values[row] = np.frombuffer(known, dtype=np.float32)
            else:
                missing.append(row)
        batches, done = list(chunks(missing, batch_size)), 0
        with _cores_shared_out() if batches else nullcontext():
            for rows, result in zip(batches, in_order(compute, batches, batches_at_once), strict=True):
                values[list(rows)] = result
                cache.put((*entries[row], values[row].tobytes()) for row in rows)
                done += len(rows)
                progress.report(stage, done, len(missing))
    return values


_sharing = threading.RLock()


@contextmanager
def _cores_shared_out() -> Iterator[None]:
    """Each worker decodes and encodes its own batch on its own cores, so that none waits for another.

    The setting belongs to the whole process. A second caller leaves it to the first, who puts it back.
    """
    import torch

    if not _sharing.acquire(blocking=False):
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // WORKERS, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        _sharing.release()
