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
        picture = Image.fromarray(images.eight_bit(row))
        changed = corruption(picture, np.random.default_rng(row)) if corruption else picture
        changed.save(folder / f"{row:05}.png", compress_level=1)

    if not (folder / "table.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        list(in_order(write, range(len(images))))
        table = images.table.assign(file=[f"{row:05}.png" for row in range(len(images))])
        table.to_csv(folder / "table.csv", index=False)
    return open_images(folder)


def finding(labels):
    return labels >= 2 if labels.dtype.kind in "if" else labels != "no finding"


def with_model_scores(sample):
    """A logistic model, cross-validated by patient, stands in for the monitored one."""
    from dataclasses import replace

    import pandas as pd
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict
    from sklearn.preprocessing import scale

    scores = cross_val_predict(
        LogisticRegression(C=0.003, max_iter=500),
        scale(sample.features.astype(float)),
        finding(sample.attributes["label"]),
        groups=sample.patients,
        cv=GroupKFold(5),
        method="predict_proba",
    )
    return replace(sample, outputs=pd.DataFrame({"score": scores[:, 1]}))


def rate(hits, trials):
    """A share with its 95% Wilson interval."""
    from scipy.stats import binomtest

    interval = binomtest(int(hits), int(trials)).proportion_ci(method="wilson")
    return f"{hits / trials:.1%} ({interval.low:.1%} to {interval.high:.1%})"


def hardware():
    from shiftwatch.core.networks.device import device_name, fast_precision

    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    precision = str(fast_precision()).removeprefix("torch.")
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
