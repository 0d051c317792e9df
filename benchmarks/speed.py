"""Folder to verdict beside the usual pipeline, and the test alone. Each side gets a fresh process."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, publish


def write_sets(top):
    """200 DeepDRiD patients, and the poor-quality images of the other 200."""
    table = pd.read_csv(DATA / "deepdrid" / "labels.csv")
    chosen = table.patient.isin(np.random.default_rng(0).permutation(table.patient.unique())[:200])
    for name, rows in (
        ("a", table[chosen]),
        ("b", table.loc[~chosen & (table.quality == "poor"), ["file", "patient"]]),
    ):
        (top / name / "images").mkdir(parents=True)
        for file in rows.file:
            shutil.copyfile(DATA / "deepdrid" / file, top / name / file)
        rows.to_csv(top / name / "labels.csv", index=False)


def usual(top):
    """Pillow, ResNet-50 in float32 at its fastest batch size here, and 1,000 permutations in a loop."""
    import timm
    import torch
    from PIL import Image
    from torchvision import transforms

    start = time.perf_counter()
    network = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0).eval()
    prepare = transforms.Compose(
        [transforms.Resize((224, 224)), transforms.ToTensor(), transforms.Normalize(0.45, 0.225)]
    )
    files = [sorted((top / name).rglob("*.jpg")) for name in "ab"]
    everything, features = [*files[0], *files[1]], torch.empty(sum(map(len, files)), 2048)
    with torch.inference_mode():
        for first in range(0, len(everything), 8):
            batch = [prepare(Image.open(file).convert("RGB")) for file in everything[first : first + 8]]
            features[first : first + 8] = network(torch.stack(batch))
    squared, n = torch.cdist(features, features).square().numpy(), len(files[0])
    kernel, rng, statistics = np.exp(-squared / np.median(squared)), np.random.default_rng(0), []
    for turn in range(1001):
        order = rng.permutation(len(kernel)) if turn else np.arange(len(kernel))
        k = kernel[order][:, order]
        statistics.append(k[:n, :n].mean() + k[n:, n:].mean() - 2 * k[:n, n:].mean())
    return {
        "first": time.perf_counter() - start,
        "images": len(everything),
        "p": np.mean(np.array(statistics) >= statistics[0]),
    }


def ours(top):
    import timm  # noqa: F401 - imports are outside the clock on both sides

    from shiftwatch.core import open_images, shift_test

    os.environ["SHIFTWATCH_HOME"] = str(top / "workspace")
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        result = shift_test(open_images(top / "a"), open_images(top / "b"))
        seconds.append(time.perf_counter() - start)
    return {"first": seconds[0], "repeat": seconds[1], "p": result.pvalue}


def in_fresh_process(module, *arguments):
    """What `module` prints as JSON when run with these arguments."""
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)], check=True, stdout=subprocess.PIPE
    )
    return json.loads(done.stdout)


def report(values):
    print(json.dumps(values | {"gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}))


def main():
    with tempfile.TemporaryDirectory() as top:
        write_sets(Path(top))
        theirs, mine = (in_fresh_process("benchmarks.speed", side, top) for side in ("usual", "ours"))
    rows = [
        ("Pillow, ResNet-50 in float32, looped MMD", theirs["first"], theirs),
        ("Shiftwatch, empty cache, explanation included", mine["first"], mine),
        ("Shiftwatch, again in the same process", mine["repeat"], mine),
    ]
    publish(
        "speed",
        [
            {
                f"Folder to verdict, {theirs['images']:,} JPEGs of 512 pixels": title,
                "Seconds": f"{seconds:.2f}",
                "Times faster": f"{theirs['first'] / seconds:.1f}",
                "Peak GB": f"{found['gigabytes']:.2f}",
                "p": f"{found['p']:.3f}",
            }
            for title, seconds, found in rows
        ],
    )


if __name__ == "__main__":
    report(globals()[sys.argv[1]](Path(sys.argv[2]))) if sys.argv[1:] else main()
