"""Triage on held-out patients: the routes taken, and how well each score finds hard near-outliers."""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import peers
from benchmarks.common import publish, real
from shiftwatch.core import fit_triage
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.networks.default_encoder import default_encoder
from shiftwatch.core.networks.features import encode

SPLITS = 5
MILD = [
    Corruption("blur", (1,)),
    Corruption("noise", (4,)),
    Corruption("gamma", (1.5,)),
    Corruption("jpeg", (20,)),
]


def halves(images, seed):
    patient = pd.factorize(images.table["patient"])[0]
    first = np.random.default_rng(seed).permutation(patient.max() + 1)[patient] % 2 == 0
    return images.select(first), images.select(~first)


def some(images, count=300):
    return images.select(np.random.default_rng(0).permutation(len(images))[:count])


def routes():
    idrid_train, idrid_test = (real("idrid").where({"split": [split]}) for split in ("train", "test"))
    outliers = {"flowers and IDRiD's training part": (idrid_train, real("flowers")), "none": (None, None)}
    found = []
    for seed in range(SPLITS):
        reference, held_out = halves(real("deepdrid"), seed)
        for shown, (other_domain, unrelated) in outliers.items():
            triage = fit_triage(reference, other_domain, unrelated, seed, crop=True)
            sets = {"Held-out DeepDRiD": held_out, "IDRiD": idrid_test if other_domain else real("idrid")}
            sets |= {"Chest X-rays": some(real("nih-chest")), "Blood cells": some(real("blood"))}
            for rule in ("combined", "paper"):
                for name, images in sets.items():
                    shares = triage.route(images, rule=rule)["route"].value_counts(normalize=True)
                    found.append({"rule": rule, "shown": shown, "set": name, "seed": seed, **shares})
    table = pd.DataFrame(found).fillna(0)
    print(table[table["set"] == "Held-out DeepDRiD"].to_string(), file=sys.stderr, flush=True)
    means = table.groupby(["rule", "shown", "set"], sort=False)[["trust", "review", "discard"]].mean()
    return [
        {"Rule": {"combined": "Default", "paper": "Paper"}[rule], "Outliers shown": shown}
        | {name: " / ".join(f"{100 * share:.1f}" for share in row) for (*_, name), row in part.iterrows()}
        for (rule, shown), part in means.groupby(level=[0, 1])
    ]


def areas(triage, reference, normal, odd):
    """The AUROC of each score, for each set of `odd` against `normal`."""
    sets = {"normal": normal, **odd}
    features = {
        f"set{i}": encode(each.prepared_as(triage.description.settings), default_encoder()).stages
        for i, each in enumerate([reference, *sets.values()])
    }
    theirs = list(
        peers.ask("dataeval", "nearest_neighbour_scores", reference=features.pop("set0"), **features).values()
    )
    columns = {
        "review_score": "Default",
        "detector_mi": "Paper's detector, as a head",
        "softmax_doubt": "Largest softmax",
        "mahalanobis": "Mahalanobis",
    }
    scores = {
        name: triage.route(images)[list(columns)]
        .rename(columns=columns)
        .assign(**{"DataEval's nearest neighbours": peer})
        for (name, images), peer in zip(sets.items(), theirs, strict=True)
    }
    usual = scores.pop("normal")
    return {
        name: {c: roc_auc_score([0] * len(usual) + [1] * len(each), [*usual[c], *each[c]]) for c in usual}
        for name, each in scores.items()
    }


def near_outliers():
    """Every method that can learn from outliers gets the paper's: flowers, and for the fundus IDRiD."""
    idrid, flowers = real("idrid").where({"split": ["train"]}), real("flowers")
    found = {}
    for source, title, column, usual, odd in (
        ("deepdrid", "Poor against good quality", "quality", "good", "poor"),
        ("nih-chest", "AP against PA views", "view", "PA", "AP"),
    ):
        first, second = halves(real(source), 0)
        reference, other = first.where({column: [usual]}), idrid if source == "deepdrid" else None
        triage = fit_triage(reference, other, flowers, crop=other is not None)
        found |= areas(
            triage, reference, second.where({column: [usual]}), {title: second.where({column: [odd]})}
        )
    reference, held_out = halves(real("deepdrid"), 0)
    corrupted = {f"Fundus, {each.title.lower()}": some(held_out, 200).with_corruption(each) for each in MILD}
    mild = areas(fit_triage(reference, idrid, flowers, crop=True), reference, held_out, corrupted)
    found["Mild corruptions, mean of the four below"] = pd.DataFrame(mild).mean(axis=1).to_dict()
    errors = (1 - pd.DataFrame(found)).mean(axis=1).to_dict()
    table = found | mild | {"**Mean error, 1 - AUROC, of the first three**": errors}
    return [
        {"AUROC": name} | {method: f"{value:.3f}" for method, value in row.items()}
        for name, row in table.items()
    ]


if __name__ == "__main__":
    near = near_outliers()
    print(pd.DataFrame(near).to_string(), file=sys.stderr, flush=True)
    publish("triage", routes(), near)
