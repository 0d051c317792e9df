"""What the benchmarks share: where the data is, and how a table gets into docs/benchmarks.md."""

import os
import platform
import re
import tempfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("SHIFTWATCH_TEST_DATA", ROOT.parent / "shared" / "data"))
SCRATCH = Path(os.environ.get("SHIFTWATCH_BENCH_DIR", Path(tempfile.gettempdir()) / "shiftwatch-benchmarks"))
PAGE = ROOT / "docs" / "benchmarks.md"

# Never the user's own workspace.
os.environ["SHIFTWATCH_HOME"] = str(SCRATCH / "workspace")


@cache
def real(name):
    from shiftwatch.core import open_images

    return open_images(DATA / name, one_per_patient=True)


def altered(name, corruption):
    """A lossless copy of a real set with every image corrupted, and the same table."""
    import numpy as np
    from PIL import Image

    from shiftwatch.core import open_images
    from shiftwatch.core.parallel import in_order

    images = real(name)
    folder = SCRATCH / re.sub(r"\W+", "-", f"{name} {corruption.title if corruption else 'png'}")

    def write(row):
        picture = Image.fromarray(images.original(row).eight_bit())
        changed = corruption(picture, np.random.default_rng(row)) if corruption else picture
        changed.save(folder / f"{row:05}.png", compress_level=1)

    if not (folder / "table.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        list(in_order(write, range(len(images))))
        table = images.table.assign(file=[f"{row:05}.png" for row in range(len(images))])
        table.to_csv(folder / "table.csv", index=False)
    return open_images(folder)


def reference_sample(images, encoder, strong=None):
    from shiftwatch.core.checks.samples import sample_of
    from shiftwatch.core.checks.shift.faults import with_faults

    return with_faults(sample_of(images, encoder, strong=strong), images, encoder)


def finding(labels):
    return labels >= 2 if labels.dtype.kind in "if" else labels != "no finding"


def with_model_scores(sample, teaching=True):
    """A logistic model of the `teaching` rows, cross-validated by patient, stands in for the monitored one."""
    from dataclasses import replace

    import numpy as np
    import pandas as pd
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold
    from sklearn.preprocessing import scale

    labels = sample.attributes["label"]
    # Grades and findings are collapsed to two classes; cell types stay as they are.
    labels = (finding(labels) if finding(labels).nunique() == 2 else labels).to_numpy()
    features, teaching = scale(sample.features.astype(float)), np.broadcast_to(teaching, len(sample))
    scores = np.empty((len(sample), len(set(labels))))
    for others, rows in GroupKFold(5).split(features, groups=sample.patients):
        taught = others[teaching[others]]
        model = LogisticRegression(alpha=1 / 0.003, max_iter=500).fit(features[taught], labels[taught])
        scores[rows] = model.predict_proba(features[rows])
    outputs = pd.DataFrame(scores).add_prefix("score_")
    return replace(sample, outputs=outputs if scores.shape[1] > 2 else pd.DataFrame({"score": scores[:, 1]}))


def rate(hits, trials):
    """A share with its 95% Wilson interval."""
    from scipy.stats import binomtest

    interval = binomtest(int(hits), int(trials)).proportion_ci(method="wilson")
    return f"{hits / trials:.1%} ({interval.low:.1%} to {interval.high:.1%})"


def hardware():
    from shiftwatch.core.networks.hardware import device_name, fast_precision

    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    precision = fast_precision()
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {device_name()}, {precision}"
    )


def publish(name, *tables):
    """Print the tables (lists of dicts) and put them between the page's markers for this benchmark."""
    parts = []
    for rows in tables:
        lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        parts.append("\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines))
    text = "\n\n".join([*parts, f"`python -m benchmarks.{name}` on {hardware()}."])
    print(text)
    before, start, rest = PAGE.read_text().partition(f"<!-- {name} -->")
    _, end, after = rest.partition(f"<!-- /{name} -->")
    if not end:
        raise SystemExit(f"{PAGE} has no markers for {name}.")
    PAGE.write_text(f"{before}{start}\n{text}\n{end}{after}")
