"""False alarms with no shift: random splits of real patients."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import altered, publish, rate, real, with_model_scores
from shiftwatch.core.cases.image_set import decoded_alike
from shiftwatch.core.checks.samples import sample_of
from shiftwatch.core.checks.shift.comparison import pvalue_of
from shiftwatch.core.checks.shift.faults import with_faults
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.networks.default_encoder import default_encoder, strong_encoder

SPLITS = {"auto": 1000, "thorough": 1000, "c2st": 300, "mmdd": 300, "muks": 300}

# Source; patients in the reference and in the deployment set; which of their images each side gets.
DESIGNS = {
    "DeepDRiD, four images a patient on both sides, 25 against 25": ("deepdrid", 25, 25, "all"),
    "DeepDRiD, four against one, 100 against 25": ("deepdrid", 100, 25, "one"),
    "NIH chest, uneven series, 200 against 50": ("nih-chest", 200, 50, "all"),
    "NIH chest, uneven series against one, 200 against 50": ("nih-chest", 200, 50, "one"),
    "DeepDRiD, 10 of 25 patients in both sets, two images each": ("deepdrid", 100, 25, "returning"),
    "DeepDRiD as JPEG against PNG, 100 against 25": ("deepdrid", 100, 25, "png"),
    "DeepDRiD, the same 25 patients in both sets, two images each": ("deepdrid", 25, 25, "returning"),
    "NIH chest, each set numbered from 1 by sex, 200 against 50": ("nih-chest", 200, 50, "numbered"),
    "NIH chest, each set numbered from 1 by sex, 50 against 50": ("nih-chest", 50, 50, "numbered"),
}


def split(patients, first, second, images, rng):
    place = rng.permutation(patients.max() + 1)[patients]
    turn = pd.Series(rng.random(len(patients))).groupby(patients).rank().to_numpy()
    reference, deployment = place < first, (place >= first) & (place < first + second)
    if images == "returning":
        start = first - (second if first == second else 10)
        reference, deployment = (
            reference & (turn <= 2),
            (place >= start) & (place < start + second) & (turn > 2),
        )
    return np.flatnonzero(reference), np.flatnonzero(deployment & ((turn == 1) | (images != "one")))


def numbered_by_sex(sample):
    """As if the set's own IDs ran from 1, the women first. Equal IDs in two sets are then two people."""
    order = pd.unique(sample.patients[np.argsort(sample.attributes["sex"].to_numpy(str), kind="stable")])
    return replace(sample, patients=pd.Index(order).get_indexer(sample.patients).astype(str).astype(object))


def main(share=1.0):
    rows = []
    for number, (title, (source, first, second, images)) in enumerate(DESIGNS.items()):
        sets = decoded_alike(real(source), altered(source, None) if images == "png" else real(source))
        strong = strong_encoder("thorough")
        reference, deployment = (
            with_model_scores(sample_of(each, default_encoder(), strong=strong)) for each in sets
        )
        patients = pd.factorize(real(source).table["patient"])[0]
        row = {"Design, with numbers of patients": title}
        for method, splits in SPLITS.items():
            alarms = []
            for seed in range(int(splits * share)):
                left, right = split(patients, first, second, images, np.random.default_rng([number, seed]))
                usual, later = reference.take(left), deployment.take(right)
                if images == "numbered":
                    usual, later = numbered_by_sex(usual), numbered_by_sex(later)
                if method != "thorough":
                    usual = replace(usual, strong_features=None)
                if method in ("auto", "thorough"):
                    usual = with_faults(usual, sets[0].select(left), default_encoder())
                pvalue = pvalue_of(
                    usual, later, Settings("auto" if method == "thorough" else method, seed=seed)
                )
                alarms.append(pvalue <= 0.05)
            row[f"{method}, {len(alarms):,} splits"] = rate(sum(alarms), len(alarms))
        print(row, file=sys.stderr, flush=True)
        rows.append(row)
    publish("false_alarms", rows)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
