"""Encoding on real workers on loopback, and what a million images would cost at these rates."""

import os
import tempfile
import time
from pathlib import Path

import dask

from benchmarks.common import DATA, publish
from shiftwatch.core import open_images
from shiftwatch.core.networks.cluster import ClusterEncoder
from shiftwatch.core.networks.encoder import local_encoder
from shiftwatch.core.networks.features import encode
from tests.cluster import Cluster

IMAGES, TO_WARM_UP = 960, 128


def row(title, encoder, workspace):
    os.environ["SHIFTWATCH_HOME"] = str(workspace)
    before = time.process_time()
    images = open_images(DATA / "deepdrid")
    reading = (time.process_time() - before) / len(images)
    encode(images.select(range(IMAGES, IMAGES + TO_WARM_UP)), encoder)
    start, before = time.perf_counter(), time.process_time()
    encode(images.select(range(IMAGES)), encoder)
    seconds, own = (time.perf_counter() - start) / IMAGES, (time.process_time() - before) / IMAGES
    return {
        f"Encoding {IMAGES} JPEGs of 512 pixels": title,
        "Images a second": f"{1 / seconds:.0f}",
        "Hours for a million": f"{1e6 * seconds / 3600:.1f}",
        "Core-hours on the user's machine, reading included": f"{1e6 * (own + reading) / 3600:.1f}",
    }


def main():
    with tempfile.TemporaryDirectory() as top, Cluster(Path(top), tls=True) as cluster:
        rows = [row("No cluster", local_encoder(), Path(top, "0"))]
        dask.config.refresh(env=cluster.settings)
        for workers, title in enumerate(("One worker of one core", "Two workers"), 1):
            cluster.add_worker()
            rows.append(row(title, ClusterEncoder(cluster.address), Path(top, str(workers))))
    publish("cluster", rows)


if __name__ == "__main__":
    main()
