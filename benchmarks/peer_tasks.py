"""Runs inside a peer's environment, and imports nothing of Shiftwatch.

Each line of input names a task and a file of its arguments; each line of output is that task's answer.
"""

import json
import os
import sys
import time
from contextlib import redirect_stdout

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


def _timed(test, seed):
    import torch

    torch.manual_seed(int(seed))
    start = time.perf_counter()
    shifted = bool(test())
    return {"seconds": time.perf_counter() - start, "shifted": shifted}


def dataeval_mmd(reference, deployment, seed=0, permutations=100, at_once=1):
    from dataeval.shift import DriftMMD

    detector = DriftMMD(n_permutations=int(permutations), permutation_batch_size=int(at_once))
    return _timed(lambda: detector.fit(reference).predict(deployment).drifted, seed)


def alibi_mmd(reference, deployment, seed=0, permutations=100):
    from alibi_detect.cd import MMDDrift

    def test():
        detector = MMDDrift(reference, backend="pytorch", n_permutations=int(permutations))
        return detector.predict(deployment)["data"]["is_drift"]

    return _timed(test, seed)


def alibi_ks(reference, deployment, seed=0):
    """With the false discovery rate's correction, which detects more than Bonferroni's."""
    from alibi_detect.cd import KSDrift

    return _timed(lambda: KSDrift(reference, correction="fdr").predict(deployment)["data"]["is_drift"], seed)


def alibi_classifier(reference, deployment, seed=0):
    """Five folds, so that every image both trains and is tested. That raises 10% false alarms at a level of 5%."""
    from alibi_detect.cd import ClassifierDrift
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 0.003, class_weight="balanced"))
    options = {"backend": "sklearn", "p_val": 0.02, "n_folds": 5, "train_size": None, "seed": int(seed)}
    detector = ClassifierDrift(reference, model, **options)
    return _timed(lambda: detector.predict(deployment)["data"]["is_drift"], seed)


def nannyml_year(scores, labels, months, threshold):
    """For each month, whether its drift test of the score and its CBPE alert, by their defaults."""
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"  # Or it reports each call to its makers.
    import nannyml
    import pandas as pd

    def frame(values, **columns):
        return pd.DataFrame({"score": values, "flagged": (values >= threshold).astype(int), **columns})

    reference, field, size = frame(scores, label=labels.astype(int)), frame(months.ravel()), months.shape[1]
    columns = {
        "y_pred_proba": "score",
        "y_pred": "flagged",
        "y_true": "label",
        "problem_type": "classification_binary",
    }
    start = time.perf_counter()
    drift = nannyml.UnivariateDriftCalculator(["score"], chunk_size=size).fit(reference).calculate(field)
    middle = time.perf_counter()
    cbpe = nannyml.CBPE(["recall", "specificity"], chunk_size=size, **columns).fit(reference).estimate(field)
    found = {"drift seconds": middle - start, "cbpe seconds": time.perf_counter() - middle}
    for name, result in (("drift", drift), ("cbpe", cbpe)):
        table = result.filter(period="analysis").to_df()
        found[name] = table[[column for column in table if column[-1] == "alert"]].any(axis=1).tolist()
    return found


def ppi_intervals(known_scores, known_labels, scores, labels, threshold, size, draws):
    """PPI++ on random samples, with chances calibrated on the reference. It has no ratios, so by the delta method."""
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
    from sklearn.isotonic import IsotonicRegression

    chance = IsotonicRegression(out_of_bounds="clip").fit(known_scores, known_labels).predict(scores)
    flagged, found = scores >= threshold, {"sensitivity": [], "specificity": []}
    for seed in range(draws):
        drawn = np.random.default_rng(seed).permutation(len(scores)) < size

        def powered(function, truth, guess, drawn=drawn, **options):
            return np.ravel(function(truth[drawn], guess[drawn], guess[~drawn], **options))

        sides = (labels, chance, flagged), (1 - labels, 1 - chance, ~flagged)
        for name, (truth, guess, right) in zip(found, sides, strict=True):
            [whole], [part] = (
                powered(ppi_mean_pointestimate, truth * each, guess * each) for each in (1, right)
            )
            value = part / whole if whole > 0 else 0.5
            ends = powered(ppi_mean_ci, truth * (right - value), guess * (right - value), alpha=0.05)
            half = (ends[1] - ends[0]) / 2 / whole if whole > 0 else 1
            found[name].append(np.clip([value - half, value + half], 0, 1).tolist())
    return found


if __name__ == "__main__":
    for line in sys.stdin:
        task, file = json.loads(line)
        with redirect_stdout(sys.stderr):
            answer = globals()[task](**np.load(file))
        print(json.dumps(answer), flush=True)
