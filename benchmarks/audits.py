"""Coverage of an audit's intervals, and the labels that it saves, beside a random sample and ppi-python.

An argument sets the number of draws.
"""

import sys
from collections import defaultdict

import numpy as np
from scipy import optimize, stats

from benchmarks.audit_designs import faulty_designs, real_designs, threshold_of
from benchmarks.common import publish
from benchmarks.peers import ask
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.audit.figures import estimates_of
from shiftwatch.core.checks.audit.frame import frame_of

SIZES, MAIN, Z = (100, 300), ("sensitivity", "specificity"), stats.norm.ppf(0.975)


def truth_of(positive, flagged):
    return {
        "sensitivity": flagged[positive].mean(),
        "specificity": 1 - flagged[~positive].mean(),
        "ppv": positive[flagged].mean(),
        "npv": 1 - positive[~flagged].mean(),
        "prevalence": positive.mean(),
    }


def random_width(size, share, value):
    """The mean width of Wilson's interval in a random sample, of which this share counts. Every case counts as one."""
    counts = np.unique(stats.binom.ppf(np.linspace(0, 1, 202)[1:-1], size, share), return_counts=True)
    widths = []
    for n in counts[0]:
        seen = stats.binom.ppf(np.linspace(0, 1, 202)[1:-1], n, value) / max(n, 1)
        widths.append(np.mean(2 * Z * np.sqrt(n * seen * (1 - seen) + Z**2 / 4) / (n + Z**2)))
    return np.average(widths, weights=counts[1])


def labels_saved(width, size, share, value):
    """The size of a random sample with intervals as wide, over this size."""
    return (
        np.exp(
            optimize.brentq(lambda n: random_width(round(np.exp(n)), share, value) - width, 1, 14, xtol=2e-3)
        )
        / size
    )


def audited(reference, cases, threshold, rounds, draws):
    """For each metric, the intervals of all draws. The frame is the one that `draw_audit` makes."""
    frame, labels = frame_of([cases], reference, Task(threshold=threshold)), cases.table.label.to_numpy()
    found = defaultdict(list)
    for seed in range(draws):
        rows = []
        for size in rounds:
            rows += frame.draw(size, seed, rows)
        for name, interval in estimates_of(frame.graded(rows, labels[rows]), of_these=True).items():
            found[name].append(interval[1:3])
    return found


def by_ppi(reference, cases, threshold, size, draws):
    sets = {"known_scores": reference.table.score, "known_labels": reference.table.label}
    sets |= {"scores": cases.table.score, "labels": cases.table.label}
    arrays = {name: values.to_numpy(float) for name, values in sets.items()}
    return ask("ppi", "ppi_intervals", **arrays, threshold=threshold, size=size, draws=draws)


def judged(intervals, cases, threshold, size):
    """Coverage and labels saved, by metric."""
    positive = cases.table.label.to_numpy() == 1
    truth, found = truth_of(positive, cases.table.score.to_numpy() >= threshold), {}
    for name, ends in intervals.items():
        low, high = np.array(ends, dtype=float).T
        share = positive.mean() if name == "sensitivity" else 1 - positive.mean()
        width = np.nan_to_num(high - low, nan=1).mean()
        saved = labels_saved(width, size, share, truth[name]) if name in MAIN else np.nan
        found[name] = np.mean((low <= truth[name]) & (truth[name] <= high)), saved
    return found


def summary(title, results, gains):
    """Coverage is over all of `results`, and the saving over those in `gains`."""
    row = {"Way": title}
    for name in MAIN:
        covered = [each[name][0] for each in results]
        row[f"{name.capitalize()}: coverage, mean (lowest)"] = f"{np.mean(covered):.1%} ({min(covered):.1%})"
        row[f"{name.capitalize()}: times fewer labels"] = (
            f"{stats.gmean([each[name][1] for each in gains]):.2f}"
        )
    others = [each[name][0] for each in results for name in each if name not in MAIN]
    return row | {"Other metrics: coverage": f"{np.mean(others):.1%} ({min(others):.1%})" if others else ""}


def main(draws):
    real, rows, found = real_designs(), [], defaultdict(dict)
    for title, (reference, cases) in (real | faulty_designs()).items():
        usual, keen = threshold_of(reference), threshold_of(reference, 0.9)
        ways = {f"Audit, {size} labels": (audited, usual, [size], draws) for size in SIZES}
        ways["Audit, 100 labels and then 200 more"] = audited, usual, [100, 200], draws
        if title in real:
            ways |= {
                f"Audit, {size} labels, threshold at 90% sensitivity": (audited, keen, [size], draws)
                for size in SIZES
            }
        ways |= {f"ppi-python, {size} labels": (by_ppi, usual, size, draws // 4) for size in SIZES}
        for way, (method, threshold, size, times) in ways.items():
            intervals = method(reference, cases, threshold, size, times)
            found[way][title] = judged(intervals, cases, threshold, np.sum(size))
        row = {"Design": title, "Cases a patient": f"{len(cases) / cases.accounting().patients:.1f}"}
        for name in MAIN:
            covered, saved = zip(
                *(found[f"Audit, {size} labels"][title][name] for size in SIZES), strict=True
            )
            row[f"{name.capitalize()}: coverage"] = ", ".join(f"{each:.1%}" for each in covered)
            row[f"{name.capitalize()}: times fewer"] = ", ".join(f"{each:.1f}" for each in saved)
        rows.append(row)
        print(row, file=sys.stderr)
    totals = [summary(way, each.values(), [each[title] for title in real]) for way, each in found.items()]
    publish("audits", totals, rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
