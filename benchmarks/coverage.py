"""Coverage of the subgroup intervals, and false alarms of the subgroup verdict, on synthetic data."""

from collections import Counter

import numpy as np
import pandas as pd

from benchmarks.common import publish
from shiftwatch.core.cases.judging.answers import yes_or_no_answers
from shiftwatch.core.checks.subgroups.metrics import Part
from shiftwatch.core.checks.subgroups.shortfalls import Labelled, estimates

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
    return Part.whole(yes_or_no_answers(positive * 1.0, (scores >= 0.5) * 1.0, scores), patient)


def coverage(design, repeats=REPEATS):
    """For each metric, the share of its estimable intervals that hold the value in 200,000 patients."""
    rng = np.random.default_rng(0)
    truth = {name: metric().estimate for name, metric in simulate(200_000, *design, rng).metrics.items()}
    tried, covered = Counter(), Counter()
    for _ in range(repeats):
        for name, metric in simulate(PATIENTS, *design, rng).metrics.items():
            if not np.isnan((found := metric()).estimate):
                tried[name] += 1
                covered[name] += found.low <= truth[name] <= found.high
    return {name: covered[name] / tried[name] for name in truth}, truth


def false_alarms(patients, sites, distance, repeats=REPEATS // 2):
    """How often anything falls short in two sets whose sites differ in size and prevalence alone."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(repeats):
        sets = []
        for prevalence in (np.linspace(0.3, 0.8, sites), np.linspace(0.3, 0.1, sites)):
            site = rng.choice(sites, patients, p=np.arange(1, sites + 1) / (sites * (sites + 1) / 2))
            whole = simulate(patients, prevalence[site], distance, 0.7, rng)
            sets.append(Labelled(whole, {"site": pd.Series(site[whole.patient], dtype="category")}))
        alarms += any(each.level == "alarm" for found in estimates(sets, {}) for each in found)
    return alarms / repeats


if __name__ == "__main__":
    rows = []
    for design in DESIGNS:
        shares, truth = coverage(design)
        title = f"{design[0]:.0%} positive, accuracy {truth['accuracy']:.0%}, correlation {design[2]}"
        rows.append({"Design": title} | {name: f"{share:.1%}" for name, share in shares.items()})
    designs = [(100, 2, 2.5), (300, 8, 2.5), (300, 8, 4.0), (2000, 8, 2.5), (2000, 8, 4.0)]
    names = ("Patients a set", "Sites", "Distance between the classes")
    alarms = [
        dict(zip(names, each, strict=True)) | {"Any alarm": f"{false_alarms(*each):.1%}"} for each in designs
    ]
    publish("coverage", rows, alarms)
