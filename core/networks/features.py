"""Run a network over a set: streaming, each image once, remembered by content and pipeline."""

import hashlib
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
from ..images.corruptions import Corruption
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


def encode(
    images: ImageSet, encoder: Encoder, *, crop: bool = False, corruption: Corruption | None = None
) -> Features:
    def compute(rows: Sequence[int]) -> np.ndarray:
        return encode_pixels(
            [network_input(images, row, WORKING_SIZE, crop=crop, corruption=corruption) for row in rows],
            encoder,
        )

    values = computed_once(
        images,
        compute,
        pipeline=f"{encoder.description}, {encoder.weights_hash}, crop {crop}, {corruption}",
        width=_WIDTH + len(MEASURED),
        batch_size=encoder.batch_size,
        stage=f"Looking at {images.name}",
    )
    return features_of(values, images.records)


def encode_pixels(pictures: Sequence[np.ndarray], encoder: Encoder) -> np.ndarray:
    """Stage features and measurements of uint8 RGB pictures at the working size."""
    small = [
        cv2.resize(picture, (INPUT_SIZE, INPUT_SIZE), interpolation=cv2.INTER_AREA) for picture in pictures
    ]
    return np.hstack([encoder(np.stack(small)), [measure(picture) for picture in pictures]])


def features_of(values: np.ndarray, records: pd.DataFrame) -> Features:
    properties = pd.DataFrame(values[:, _WIDTH:], columns=list(MEASURED))
    properties["size"] = np.sqrt(records["width"].to_numpy(float) * records["height"].to_numpy(float))
    return Features(values[:, :_WIDTH], properties)


def computed_once(
    images: ImageSet,
    compute: Callable[[Sequence[int]], np.ndarray],
    *,
    pipeline: str,
    width: int,
    batch_size: int,
    stage: str,
) -> np.ndarray:
    """`compute` for every row, from the cache where this pipeline has seen the image before."""
    records = images.records
    name = f"{_STEPS}, {pipeline}, {records['shortcut'].all()}, torch {torch.__version__}, Pillow {PIL.__version__}"
    key = hashlib.sha256(name.encode()).hexdigest()[:16]
    digests = records["digest"].tolist()
    ranges = zip(records["scale"].tolist(), records["low"].tolist(), records["high"].tolist(), strict=True)
    keys = [f"{key} {low:.0f} {high:.0f}" if scale else key for scale, low, high in ranges]
    # One array from the start: a list of small batch results fragments the heap until memory runs out.
    values = np.empty((len(images), width), dtype=np.float32)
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


@contextmanager
def _cores_shared_out() -> Iterator[None]:
    """Each worker decodes and encodes its own batch on its own cores, so that none waits for another."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // WORKERS, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
