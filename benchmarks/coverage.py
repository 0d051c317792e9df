"""Coverage of the subgroup intervals on synthetic data: 30 patients with four correlated images each."""

from collections import Counter

import numpy as np

from benchmarks.common import publish
from shiftwatch.core.impact.subgroups import metrics_of
from shiftwatch.core.impact.task import Answers

PATIENTS, IMAGES, REPEATS = 30, 4, 2000
# The share with a finding, the distance between the classes' scores, and the correlation within a patient.
DESIGNS = [(0.5, 1.0, 0.3), (0.5, 2.0, 0.7), (0.3, 2.5, 0.5), (0.3, 3.5, 0.9), (0.5, 4.0, 0.3)]


def simulate(patients, prevalence, distance, correlation, rng):
    patient = np.repeat(np.arange(patients), IMAGES)
    positive = (rng.random(patients) < prevalence)[patient]
    noise = correlation**0.5 * rng.normal(size=patients)[patient] + (1 - correlation) ** 0.5 * rng.normal(
        size=len(patient)
    )
    scores = 1 / (1 + np.exp(-distance * (distance * (positive - 0.5) + noise)))
    return metrics_of(Answers(positive, None, positive, scores), patient, probabilities=True)


def coverage(design, repeats=REPEATS):
    """For each metric, the share of its estimable intervals that hold the value in 200,000 patients."""
    rng = np.random.default_rng(0)
    truth = {name: metric().estimate for name, metric in simulate(200_000, *design, rng).items()}
    tried, covered = Counter(), Counter()
    for _ in range(repeats):
        for name, metric in simulate(PATIENTS, *design, rng).items():
            if not np.isnan((found := metric()).estimate):
                tried[name] += 1
                covered[name] += found.low <= truth[name] <= found.high
    return {name: covered[name] / tried[name] for name in truth}, truth


if __name__ == "__main__":
    rows = []
    for design in DESIGNS:
        shares, truth = coverage(design)
        title = f"{design[0]:.0%} positive, accuracy {truth['accuracy']:.0%}, correlation {design[2]}"
        rows.append({"Design": title} | {name: f"{share:.1%}" for name, share in shares.items()})
    publish("coverage", rows)
