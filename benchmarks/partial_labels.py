"""Intervals where labels follow the device's answer, and those of paired differences between two versions.

Patients are drawn with replacement from a real set, whose own values are then the truth.
"""

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.audit_designs import chest, mammography, threshold_of
from benchmarks.common import publish
from benchmarks.device import THRESHOLD, exams
from shiftwatch.core import compare_versions
from shiftwatch.core.cases.judging.answers import yes_or_no_answers
from shiftwatch.core.checks.subgroups.metrics import Part
from shiftwatch.core.checks.versions.differences import compared
from shiftwatch.core.checks.versions.pairs import Pairs
from shiftwatch.core.stats.intervals import auc

METRICS, PATIENTS, REPEATS = ("sensitivity", "specificity", "auc"), 2000, 1000


def table_of(old, new, threshold):
    scores = {"old_score": old.table.score, "new_score": new.table.score}
    flags = {name[:3]: values >= threshold for name, values in scores.items()}
    known = {"picture": "", "patient": old.patient_codes()[0], "truth": old.table.label * 1.0}
    return pd.DataFrame(known | scores | flags).assign(chance=np.nan, drawn=False)


def resampled(table, patients, rng):
    rows = table.groupby("patient").indices
    chosen = [rows[each] for each in rng.integers(len(rows), size=patients)]
    numbers = np.repeat(np.arange(patients), list(map(len, chosen)))
    return table.iloc[np.concatenate(chosen)].assign(patient=numbers).reset_index(drop=True)


def values_of(table, side):
    positive, flagged = table.truth.to_numpy() == 1, table[side].to_numpy()
    area = auc(positive, table[f"{side}_score"].to_numpy(), table.patient.to_numpy())().estimate
    return np.array([flagged[positive].mean(), 1 - flagged[~positive].mean(), area])


def change_in(table):
    return values_of(table, "new") - values_of(table, "old")


def with_some_labels(table, chance, rng):
    return table.assign(truth=table.truth.where(rng.random(len(table)) < chance))


def one_version(table):
    answers = yes_or_no_answers(table.truth.to_numpy(), table.old.to_numpy(float), table.old_score.to_numpy())
    return [Part.whole(answers, table.patient.to_numpy()).metrics[name]()[1:3] for name in METRICS]


def both_versions(table):
    found = {each.metric: each for each in compared(Pairs(table, [], []), {}, 0.05, 0.025, 1).differences}
    return [(found[name].low, found[name].high) if name in found else (None, None) for name in METRICS]


def coverage(table, truth, intervals, chance, repeats=REPEATS):
    """Of the intervals that were estimable."""
    rng, ends = np.random.default_rng(0), []
    for _ in range(repeats):
        drawn = resampled(table, PATIENTS, rng)
        ends.append(intervals(with_some_labels(drawn, chance(drawn), rng)))
    low, high = np.array(ends, dtype=float).T
    inside = ((truth >= low.T) & (truth <= high.T)).sum(axis=0) / np.isfinite(low).sum(axis=1)
    return {name: f"{share:.1%}" for name, share in zip(METRICS, inside, strict=True)}


def beside_the_bootstrap(table, repeats=2000):
    rng = np.random.default_rng(0)
    changes = [change_in(resampled(table, table.patient.nunique(), rng)) for _ in range(repeats)]
    ours = compare_versions(exams("A"), exams("A_after_update"), threshold=THRESHOLD).set_index("metric")
    return pd.concat(
        [ours, pd.DataFrame(np.percentile(changes, [2.5, 97.5], axis=0).T, METRICS)], axis=1
    ).loc[[*METRICS]]


def designs():
    reference, cases = chest("Effusion", "patient")
    noise = np.random.default_rng(0).normal(size=(2, len(cases)))
    shift = 0.5 * noise[0] + 0.5 * noise[1][cases.patient_codes()[0]]
    chests = table_of(cases, cases, threshold := threshold_of(reference))
    chests["new_score"] = special.expit(special.logit(chests.old_score) + shift)
    return {
        "Mammography": table_of(mammography("A"), mammography("A_after_update"), THRESHOLD),
        "Effusion, several cases a patient": chests.assign(new=chests.new_score >= threshold),
    }


def main():
    rows, tables = [], designs()
    ways = {
        "One version; all flagged and 10% of the rest": (one_version, lambda t: np.where(t.old, 1, 0.1)),
        "One version; 30% at random": (one_version, lambda t: 0.3),
        "Difference; all": (both_versions, lambda t: 1),
        "Difference; half of those that flipped and 10% of the rest": (
            both_versions,
            lambda t: np.where(t.old != t.new, 0.5, 0.1),
        ),
    }
    for title, table in tables.items():
        for way, (intervals, chance) in ways.items():
            truth = values_of(table, "old") if intervals is one_version else change_in(table)
            rows.append({"Set": title, "Measure; labels": way} | coverage(table, truth, intervals, chance))
            print(rows[-1])
    update = [
        {
            "Mammography, after the update less before": name,
            "Before": f"{each.old:.3f}",
            "After": f"{each.new:.3f}",
            "Difference": f"{each.difference:+.3f}",
            "Its interval": f"{each.low:+.3f} to {each.high:+.3f}",
            "Paired bootstrap": f"{each[0]:+.3f} to {each[1]:+.3f}",
        }
        for name, each in beside_the_bootstrap(tables["Mammography"]).iterrows()
    ]
    publish("partial_labels", rows, update)


if __name__ == "__main__":
    main()
