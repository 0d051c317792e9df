"""Run a network over a set: streaming, each image once, remembered by content and pipeline."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from .. import progress
from ..cache import content_cache
from ..cases.image_set import ImageSet
from ..cases.pixels.original import Original
from ..home import Home
from ..parallel import WORKERS, chunks, in_order
from .batch import Batch
from .encoder import SOFTWARE, Encoder
from .properties import MEASURED
from .scaling import STAGE_WIDTHS

_WIDTH = sum(STAGE_WIDTHS)


@dataclass(frozen=True)
class Features:
    """A row an image."""

    stages: np.ndarray
    properties: pd.DataFrame


def encode(images: ImageSet, encoder: Encoder) -> Features:
    def batch(rows: Sequence[int]) -> Batch:
        return Batch([images.original(row) for row in rows], images.corruption, images.preprocessing)

    features = _encoded(
        images.home,
        batch,
        *cache_keys(images, images.preprocessing.cache_key),
        encoder,
        f"Looking at {images.name}",
    )
    features.properties["size"] = np.sqrt(images.records[["width", "height"]].to_numpy(float).prod(axis=1))
    return features


def encode_made(
    home: Home,
    picture: Callable[[int], np.ndarray],
    digests: list[str],
    variants: list[str],
    encoder: Encoder,
) -> Features:
    """Of the pictures that `picture` makes for 0, 1, 2 and so on."""

    def batch(rows: Sequence[int]) -> Batch:
        return Batch([Original(picture(row)) for row in rows])

    return _encoded(home, batch, digests, variants, encoder, "Generating outliers")


def _encoded(
    home: Home,
    batch: Callable[[Sequence[int]], Batch],
    digests: list[str],
    variants: list[str],
    encoder: Encoder,
    stage: str,
) -> Features:
    values = computed_once(
        home,
        lambda rows: encoder.encode(batch(rows)),
        digests,
        variants,
        pipeline=encoder.identity.network,
        software=encoder.identity.software,
        width=_WIDTH + len(MEASURED),
        batch_size=encoder.batch_size,
        batches_at_once=encoder.batches_at_once,
        stage=stage,
    )
    return Features(values[:, :_WIDTH], pd.DataFrame(values[:, _WIDTH:], columns=list(MEASURED)))


def cache_keys(images: ImageSet, variant: str) -> tuple[list[str], list[str]]:
    """For each image its file's digest, and all else that decides which pixels a network gets."""
    parts = (images.records[name].tolist() for name in ("shortcut", "scale", "low", "high"))
    variant = f"{variant} {images.corruption}"
    variants = [
        f"{variant} {quick} {(low, high) if scale else ''}"
        for quick, scale, low, high in zip(*parts, strict=True)
    ]
    return images.records["digest"].tolist(), variants


def computed_once(
    home: Home,
    compute: Callable[[Sequence[int]], np.ndarray],
    digests: list[str],
    variants: list[str],
    *,
    pipeline: str,
    width: int,
    batch_size: int,
    stage: str,
    software: str = SOFTWARE,
    batches_at_once: int | None = None,
) -> np.ndarray:
    """`compute` for every row, from the cache where this pipeline has seen the image before."""
    name = f"{pipeline}, {software}"
    key_of = {
        variant: hashlib.sha256(f"{name}, {variant}".encode()).hexdigest()[:16] for variant in set(variants)
    }
    keys = [key_of[variant] for variant in variants]
    # One array from the start: a list of small batch results fragments the heap until memory runs out.
    values = np.empty((len(digests), width), dtype=np.float32)
    with content_cache(home) as cache:
        missing = []
        for row, entry in enumerate(zip(digests, keys, strict=True)):
            if known := cache.get(*entry):
                values[row] = np.frombuffer(known, dtype=np.float32)
            else:
                missing.append(row)
        batches, done = list(chunks(missing, batch_size)), 0
        with _cores_shared_out():
            for rows, result in zip(batches, in_order(compute, batches, batches_at_once), strict=True):
                values[list(rows)] = result
                cache.put((digests[row], keys[row], values[row].tobytes()) for row in rows)
                done += len(rows)
                progress.report(stage, done, len(missing))
    return values


_sharing = threading.RLock()


@contextmanager
def _cores_shared_out() -> Iterator[None]:
    """Each worker decodes and encodes its own batch on its own cores, so that none waits for another.

    The setting belongs to the whole process. A second caller leaves it to the first, who puts it back.
    """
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
