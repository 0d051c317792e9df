"""Run a network over a set: streaming, each image once, remembered by content and pipeline."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
import PIL
import torch

from .. import progress
from ..cache import content_cache
from ..images.imageset import ImageSet
from ..images.prepare import network_input
from ..images.properties import MEASURED, measure
from ..images.recent import WORKING_SIZE
from ..parallel import WORKERS, chunks, in_order
from .encoder import INPUT_SIZE, Encoder
from .scaling import STAGE_WIDTHS

# Names the steps from file to features; change it when they change.
_STEPS = "steps 1"
_WIDTH = sum(STAGE_WIDTHS)


@dataclass(frozen=True)
class Features:
    """A row an image."""

    stages: np.ndarray
    properties: pd.DataFrame


def encode(images: ImageSet, encoder: Encoder, *, crop: bool = False) -> Features:
    def picture(row: int) -> np.ndarray:
        return network_input(images, row, WORKING_SIZE, crop=crop)

    features = encode_made(picture, *cache_keys(images, f"crop {crop}"), encoder, f"Looking at {images.name}")
    features.properties["size"] = np.sqrt(images.records[["width", "height"]].to_numpy(float).prod(axis=1))
    return features


def encode_made(
    picture: Callable[[int], np.ndarray],
    digests: list[str],
    variants: list[str],
    encoder: Encoder,
    stage: str = "Generating outliers",
) -> Features:
    """Of the pictures that `picture` makes, at the working size, for 0, 1, 2 and so on."""
    values = computed_once(
        lambda rows: encode_pixels([picture(row) for row in rows], encoder),
        digests,
        variants,
        pipeline=encoder.pipeline,
        width=_WIDTH + len(MEASURED),
        batch_size=encoder.batch_size,
        stage=stage,
    )
    return Features(values[:, :_WIDTH], pd.DataFrame(values[:, _WIDTH:], columns=list(MEASURED)))


def encode_pixels(pictures: Sequence[np.ndarray], encoder: Encoder) -> np.ndarray:
    """Stage features, then measurements."""
    small = [
        cv2.resize(picture, (INPUT_SIZE, INPUT_SIZE), interpolation=cv2.INTER_AREA) for picture in pictures
    ]
    return np.hstack([encoder(np.stack(small)), [measure(picture) for picture in pictures]])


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
    compute: Callable[[Sequence[int]], np.ndarray],
    digests: list[str],
    variants: list[str],
    *,
    pipeline: str,
    width: int,
    batch_size: int,
    stage: str,
) -> np.ndarray:
    """`compute` for every row, from the cache where this pipeline has seen the image before."""
    name = f"{_STEPS}, {pipeline}, torch {torch.__version__}, Pillow {PIL.__version__}"
    key_of = {
        variant: hashlib.sha256(f"{name}, {variant}".encode()).hexdigest()[:16] for variant in set(variants)
    }
    keys = [key_of[variant] for variant in variants]
    # One array from the start: a list of small batch results fragments the heap until memory runs out.
    values = np.empty((len(digests), width), dtype=np.float32)
    with content_cache() as cache:
        missing = []
        for row, entry in enumerate(zip(digests, keys, strict=True)):
            if known := cache.get(*entry):
                values[row] = np.frombuffer(known, dtype=np.float32)
            else:
                missing.append(row)
        batches, done = list(chunks(missing, batch_size)), 0
        with _cores_shared_out():
            for rows, result in zip(batches, in_order(compute, batches), strict=True):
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
