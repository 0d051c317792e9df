"""CSG beside spectral-metric, and the whole heatmap at TissueMNIST's size. The images are noisy synthetic copies."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.common import DATA, publish
from benchmarks.timing import in_fresh_process, report

CLASSES = 8


def noisy_copies(count, rng):
    """28-pixel grey images in eight classes, from BreastMNIST."""
    sources = np.load(DATA / "medmnist" / "breastmnist.npz")["train_images"]
    chosen = rng.integers(len(sources), size=count)
    images = sources[chosen] // 2 + rng.integers(0, 128, (count, 28, 28), dtype=np.uint8)
    return images, np.where(rng.random(count) < 0.5, chosen, rng.integers(CLASSES, size=count)) % CLASSES


def heatmap(path):
    from shiftwatch.core import open_images
    from shiftwatch.core.checks.robustness.study import Study

    start = time.perf_counter()
    images = open_images(path, one_per_patient=True)
    cells = Study().against_corruptions(images).cells
    return {"seconds": time.perf_counter() - start, "cells": len(cells), "images": len(images)}


def main():
    from shiftwatch.core import csg

    rng = np.random.default_rng(0)
    images, labels = noisy_copies(20_000, rng)
    features = images.reshape(len(images), -1) / np.float32(255)
    theirs = peers.ask("spectral", "spectral_csg", features=features, labels=labels)
    start = time.perf_counter()
    score = csg(features, labels).score
    seconds = time.perf_counter() - start
    speeds = [
        {
            "CSG of 20,000 images": title,
            "Seconds": f"{took:.2f}",
            "Times faster": f"{theirs['seconds'] / took:.1f}",
            "Score": f"{value:.2f}",
        }
        for title, took, value in (
            ("spectral-metric 0.6.1", theirs["seconds"], theirs["score"]),
            ("Shiftwatch", seconds, score),
        )
    ]
    with tempfile.TemporaryDirectory() as top:
        (train, train_labels), (test, test_labels) = noisy_copies(165_466, rng), noisy_copies(16_000, rng)
        np.savez(
            Path(top) / "large.npz",
            train_images=train,
            train_labels=train_labels,
            test_images=test,
            test_labels=test_labels,
        )
        found = in_fresh_process("benchmarks.csg_speed", Path(top) / "large.npz")
    whole = {"From file to heatmap": f"{found['images']:,} images, {found['cells']} cells"}
    publish(
        "csg_speed",
        speeds,
        [whole | {"Seconds": f"{found['seconds']:.0f}", "Peak GB": f"{found['gigabytes']:.2f}"}],
    )


if __name__ == "__main__":
    report(heatmap(Path(sys.argv[1]))) if sys.argv[1:] else main()
