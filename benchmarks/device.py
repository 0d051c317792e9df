"""Years of a real mammography model's results: false alarms, delay and speed, beside NannyML.

An argument scales the numbers of years.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.common import DATA, publish, rate
from benchmarks.peers import ask
from benchmarks.timing import timed
from shiftwatch.core import open_results, subgroup_performance, watch_device

THRESHOLD, REFERENCE, MONTH, MONTHS = 0.497, 1500, 250, 12
CHANGES = {"The software update": "A_after_update", "Scanner C": "C"}
CHANGE_COMES_IN = 4
PEERS = {"drift": "NannyML, drift of the score", "cbpe": "NannyML, CBPE"}


@cache
def exams(name):
    columns = {"id": "case", "pred1": "score", "malignant": "label"}
    return open_results(
        DATA / "results" / "mammography" / f"{name}.csv", one_per_patient=True, columns=columns
    )


def draw(name, size, rng, first, sites, labelled):
    """With replacement, each as a patient of its own: a year needs more exams than a file has."""
    drawn = exams(name).select(rng.integers(len(exams(name)), size=size))
    names = pd.Series(range(first, first + size)).astype("str")
    table = drawn.table[["score", *(["label"] if labelled else [])]].assign(case=names, patient=names)
    site = pd.Series([f"Site {n}" for n in range(sites)], dtype="str").take(rng.integers(sites, size=size))
    return replace(drawn, table=table.assign(site=site.array))


def year(seed, sites=1, *, later="A", labelled=False, sizes=(REFERENCE, MONTH), months=MONTHS):
    rng, sources = (
        np.random.default_rng(seed),
        ["A" if m < CHANGE_COMES_IN else later for m in range(1, months + 1)],
    )
    batches = [
        draw(name, sizes[1], rng, sizes[0] + n * sizes[1], sites, labelled) for n, name in enumerate(sources)
    ]
    return draw("A", sizes[0], rng, 0, sites, True), batches


def raised(reference, batches, **options):
    """For each month, whether there is any change or alarm."""
    signals = watch_device(reference, batches, threshold=THRESHOLD, **options)
    return signals.level.isin(["alarm", "change"]).groupby(signals.batch).any().tolist()


def nannyml(reference, batches):
    months = np.array([each.table.score for each in batches])
    scores, labels = (reference.table[name].to_numpy(float) for name in ("score", "label"))
    return ask("nannyml", "nannyml_year", scores=scores, labels=labels, months=months, threshold=THRESHOLD)


def quiet_years(years):
    truth = subgroup_performance(exams("A"), None, threshold=THRESHOLD).set_index("metric").estimate
    claimed = truth[["sensitivity", "specificity"]].to_dict()
    found = {
        "Shiftwatch, one site": [raised(*year(seed)) for seed in range(years)],
        "Shiftwatch, ten sites": [raised(*year(seed, 10)) for seed in range(years)],
        "Shiftwatch, fifty sites": [raised(*year(seed, 50)) for seed in range(years // 5)],
        "Shiftwatch, ten sites, all labelled, claims exactly true": [
            raised(*year(seed, 10, labelled=True), claimed=claimed) for seed in range(years // 5)
        ],
    }
    theirs = [nannyml(*year(seed)) for seed in range(years // 5)]
    found |= {f"{title}, one site": [each[name] for each in theirs] for name, title in PEERS.items()}
    return [
        {
            "Monitor": title,
            "Quiet years": len(own),
            "With any change or alarm": rate(sum(map(any, own)), len(own)),
        }
        for title, own in found.items()
    ]


def delays(years):
    def median(alerts):
        months = [[*each[CHANGE_COMES_IN - 1 :], True].index(True) + 1 for each in alerts]
        return f"{np.median(months):g} (in the first month: {np.mean(np.equal(months, 1)):.0%})"

    rows = []
    for title, later in CHANGES.items():
        row = {f"Median months to an alert, {years} years": title}
        for name, sites in (("one site", 1), ("ten sites", 10)):
            row[f"Shiftwatch, {name}"] = median(
                raised(*year(seed, sites, later=later)) for seed in range(years)
            )
        theirs = [nannyml(*year(seed, later=later)) for seed in range(years)]
        rows.append(row | {name: median(each[key] for each in theirs) for key, name in PEERS.items()})
    return rows


def speed():
    rows = []
    for cases in (100_000, 1_000_000):
        sizes = (cases // MONTHS,) * 2
        theirs = nannyml(*year(0, sizes=sizes))
        row = {"Cases in the year": f"{cases:,}"}
        for title, options in (
            ("one site", {}),
            ("ten sites", {"sites": 10}),
            ("ten sites, labelled", {"sites": 10, "labelled": True}),
        ):
            row[f"Shiftwatch, {title}"] = f"{timed(raised, *year(0, sizes=sizes, **options))[1]:.2f} s"
        rows.append(row | {title: f"{theirs[f'{name} seconds']:.2f} s" for name, title in PEERS.items()})
    return rows


if __name__ == "__main__":
    share = float(sys.argv[1]) if sys.argv[1:] else 1
    publish("device", quiet_years(round(500 * share)), delays(round(40 * share)), speed())
