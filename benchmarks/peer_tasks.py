"""Runs inside a peer's environment, and imports nothing of Shiftwatch: peer_tasks.py TASK FOLDER."""

import json
import sys
import time
from pathlib import Path

import numpy as np


def nearest_neighbour_scores(reference, **sets):
    from dataeval.shift import OODKNeighbors

    detector = OODKNeighbors()
    detector.fit(reference)
    return {name: detector.score(values).instance_score.tolist() for name, values in sets.items()}


def spectral_csg(features, labels):
    from spectral_metric.estimator import CumulativeGradientEstimator

    start = time.perf_counter()
    estimator = CumulativeGradientEstimator(M_sample=250, k_nearest=10).fit(features, labels)
    return {"seconds": time.perf_counter() - start, "score": float(np.ravel(estimator.csg)[0])}


if __name__ == "__main__":
    task, folder = sys.argv[1], Path(sys.argv[2])
    (folder / "out.json").write_text(json.dumps(globals()[task](**np.load(folder / "in.npz"))))
