"""The RetinaMNIST heatmap beside spectral-metric's own, and the false-alarm rate of the test in each cell."""

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.common import publish, rate, real
from shiftwatch.core.cases.pixels.corruptions import PAPER_CORRUPTIONS, Corruption
from shiftwatch.core.checks.robustness.csg import neighbour_test
from shiftwatch.core.checks.robustness.result import RobustnessOptions
from shiftwatch.core.checks.robustness.study import Study

SPLITS = 1000
COMPARED = ("Clean", "Blur 5", "Noise 50", "Brightness/contrast 0.6/0.6", "Sharpness 2.8")


def heatmap():
    images, study = real("medmnist/retinamnist.npz"), Study(RobustnessOptions(balanced=False))
    cells = pd.DataFrame(study.against_corruptions(images).cells)
    train, test = (images.where({"split": [split]}) for split in ("train", "test"))
    corruptions, rows = {each.title: each for each in PAPER_CORRUPTIONS}, []
    for title in COMPARED:
        row = {"CSG: ours, with its spread (spectral-metric's)": title}
        for cell in cells[cells["column"] == title].itertuples():
            sides = (
                train.where({"label": [cell.row]}),
                test.where({"label": [cell.row]}).with_corruption(corruptions.get(title)),
            )
            features = np.concatenate([study.sample(side, 28).features for side in sides]) / 255
            theirs = peers.ask(
                "spectral", "spectral_csg", features=features, labels=np.repeat([0, 1], list(map(len, sides)))
            )
            row[f"Class {cell.row}"] = f"{cell.csg:.2f} ±{cell.spread:.2f} ({theirs['score']:.2f})"
        rows.append(row)
    noise = cells[cells["column"].str.startswith("Noise")]
    unchanged = RobustnessOptions(corruptions=[Corruption("gamma", (1,))])
    idle = pd.DataFrame(Study(unchanged).against_corruptions(images).cells)
    return rows, {
        "RetinaMNIST's noise cells": f"{stars(noise)}, with CSG at {noise['csg'].min():.2f} or more",
        "RetinaMNIST's clean cells, and those under a gamma of 1": stars(idle),
    }


def stars(cells):
    return f"{(cells['pvalue'] <= 0.05).sum()} of {len(cells)}"


def false_alarms(name, size):
    """A class split at random by patient, as a deployment set without a shift would be."""
    images = real(name)
    pool, labels = Study().sample(images, size), images.table["label"].to_numpy()
    patient, alarms = pd.factorize(pool.patients)[0], 0
    for seed in range(SPLITS):
        rng = np.random.default_rng(seed)
        first, members = rng.random(patient.max() + 1)[patient] < 0.6, labels == seed % 5
        sides = (pool.take(np.flatnonzero(members & side)) for side in (first, ~first))
        alarms += (neighbour_test(*sides, rng).pvalue or 1) <= 0.05
    return rate(alarms, SPLITS)


if __name__ == "__main__":
    table, flagged = heatmap()
    checks = flagged | {
        f"{SPLITS:,} clean random splits of RetinaMNIST": false_alarms("medmnist/retinamnist.npz", 28),
        f"{SPLITS:,} clean splits of DeepDRiD by patient, four images each": false_alarms("deepdrid", 28),
    }
    publish("robustness", table, [{"Cells": name, "Flagged": value} for name, value in checks.items()])
