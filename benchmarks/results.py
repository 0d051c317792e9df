"""Time and memory from a synthetic table of results to a verdict, in Python and on the command line."""

import os
import sys
import tempfile
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import publish
from benchmarks.timing import in_fresh_process, report

SIZES = (10_000, 100_000, 1_000_000)
WAYS = {
    "python": "Subgroups, Python, by site",
    "command": "Subgroups, command line, by site, sex and age",
    "audit": "Audit of 300, Python",
    "grade": "Audit of 300, command line, from the draw to the result",
    "versions": "Two versions, Python, by site",
}


def write_table(path, cases):
    rng = np.random.default_rng(0)
    label = rng.random(cases) < 0.05
    columns = {
        "Accession Number": np.char.add("A", np.arange(cases).astype(str)),
        "Patient ID": rng.integers(cases // 2, size=cases),
        "Study Date": np.datetime64("2025-01-01") + rng.integers(365, size=cases).astype("timedelta64[D]"),
        "Site": np.char.add("Site ", rng.integers(10, size=cases).astype(str)),
        "Sex": rng.choice(["F", "M"], cases),
        "Age": rng.integers(20, 90, cases),
        "AI Score": (1 / (1 + np.exp(1.5 - 3 * label - rng.normal(size=cases)))).round(5),
        "Ground Truth": np.where(label, "yes", "no"),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def measure(way, path):
    from shiftwatch.core import cli, compare_versions, draw_audit, open_results, subgroup_performance

    def command(*words):
        with redirect_stdout(sys.stderr), suppress(SystemExit):
            cli.app(list(map(str, words)))

    os.environ["SHIFTWATCH_HOME"] = str(path.with_name(way))
    start, worklist = time.perf_counter(), path.with_name("worklist.csv")
    if way == "python":
        subgroup_performance(open_results(path), by="site")
    elif way == "command":
        command("subgroups", path)
    elif way == "audit":
        audit = draw_audit(cases := open_results(path), None, 300)
        audit.estimate(cases.table.label[audit.rows])
    elif way == "grade":
        command("audit", path, "--size=300", "--worklist", worklist)
        pd.read_csv(worklist).assign(Grade=["yes", "no"] * 150).to_csv(worklist, index=False)
        command("grade", path.stem, worklist, "--finish")
    else:
        compare_versions(open_results(path), open_results(path), new_threshold=0.4, by="site")
    return {"seconds": time.perf_counter() - start}


def main():
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            write_table(path := Path(name) / "results.csv", size)
            for way, title in WAYS.items():
                found = in_fresh_process("benchmarks.results", way, path)
                rows.append(
                    {
                        "Way": title,
                        "Cases": f"{size:,}",
                        "Seconds": f"{found['seconds']:.1f}",
                        "Microseconds a case": f"{1e6 * found['seconds'] / size:.0f}",
                        "Peak GB": f"{found['gigabytes']:.2f}",
                    }
                )
    publish("results", sorted(rows, key=lambda each: each["Way"]))


if __name__ == "__main__":
    report(measure(sys.argv[1], Path(sys.argv[2]))) if sys.argv[1:] else main()
