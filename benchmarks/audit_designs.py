"""Pairs of a reference and a set to audit, from real models. Each has a `score` and a `label` of 0 or 1."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from benchmarks.common import DATA
from benchmarks.device import exams
from benchmarks.recorded import chexnet
from shiftwatch.core import open_results

BY_VIEW = ("Effusion", "Cardiomegaly", "Pneumothorax", "Edema", "Emphysema", "Mass")
BY_HALVES = ("Atelectasis", "Consolidation", "Nodule", "Effusion")


def changed(cases, **columns):
    return replace(cases, table=cases.table.assign(**columns))


def plain(cases, score, label):
    return replace(
        cases, table=cases.table.iloc[:, :2].assign(score=score, label=np.asarray(label, dtype=int))
    )


def mammography(name, by_image=False):
    cases = exams(name)
    if by_image:
        columns = {"id": "patient", "pred1": "score", "malignant": "label"}
        cases = open_results(DATA / "results" / "mammography" / f"{name}.csv", columns=columns)
    return plain(cases, cases.table.score, cases.table.label.astype(str).str.lower().isin(["1", "true"]))


@cache
def chest(condition, by):
    cases = chexnet()
    first = cases.table.view == "PA" if by == "view" else cases.patient_codes()[0] % 2 == 0
    label = cases.table.label.str.lower().str.contains(condition.lower())
    cases = plain(cases, cases.table[f"score_{condition.lower()}"], label)
    return cases.select(first), cases.select(~first)


def threshold_of(reference, sensitivity=None):
    """By default where sensitivity equals specificity."""
    scores, positive = reference.table.score.to_numpy(), reference.table.label.to_numpy() == 1
    if sensitivity:
        return float(np.quantile(scores[positive], 1 - sensitivity))
    cuts = np.sort(scores[positive])
    gap = np.linspace(1, 0, len(cuts)) - np.searchsorted(np.sort(scores[~positive]), cuts) / (~positive).sum()
    return float(cuts[np.abs(gap).argmin()])


def real_designs():
    a, c = mammography("A"), mammography("C")
    return {
        "Mammography, after the update": (a, mammography("A_after_update")),
        "Mammography, scanner A to C": (a, c),
        "Mammography, scanner C to A": (c, a),
        "Mammography, A to C, by image": (mammography("A", True), mammography("C", True)),
        **{f"{name}, PA to AP": chest(name, "view") for name in BY_VIEW},
        **{f"{name}, other patients": chest(name, "patient") for name in BY_HALVES},
    }


def faulty_designs():
    rng, (a, c), (even, odd) = np.random.default_rng(0), map(mammography, "AC"), chest("Effusion", "patient")

    def shuffled(cases, share):
        scores, chosen = cases.table.score.to_numpy().copy(), rng.random(len(cases)) < share
        scores[chosen] = rng.permutation(scores[chosen])
        return changed(cases, score=scores)

    def overconfident(cases):
        return changed(cases, score=special.expit(5 * special.logit(cases.table.score)))

    flattering = a.table.score + rng.normal(0, 0.03, len(a)) > a.table.score.quantile(0.95)
    hidden = (c.table.label == 1) & (rng.random(len(c)) < 0.15)
    lowest = rng.uniform(0, c.table.score.quantile(0.15), len(c))
    return {
        "Mammography, overconfident scores": (overconfident(a), overconfident(c)),
        "Effusion, overconfident scores": (overconfident(even), overconfident(odd)),
        "Mammography, a reference that flatters the model": (changed(a, label=flattering * 1), c),
        "Mammography, scores mean nothing": (a, shuffled(c, 1)),
        "Effusion, scores mean nothing": (even, shuffled(odd, 1)),
        "Mammography, a fifth of the scores mean nothing": (a, shuffled(c, 0.2)),
        "Mammography, 15% of cancers get the lowest scores": (
            a,
            changed(c, score=c.table.score.mask(hidden, lowest)),
        ),
    }
