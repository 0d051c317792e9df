"""Time and memory as sets grow. The images are synthetic variations of real ones, as no set here is so large."""

import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import DATA, publish
from benchmarks.speed import in_fresh_process, report

SIZES, MANY_FILES = (2000, 20_000), 500_000


def write_set(folder, count, side, seed):
    sources = [
        Image.open(file).resize((side + 16,) * 2)
        for file in sorted((DATA / "deepdrid" / "images").iterdir())[::8]
    ]
    rng, rows = np.random.default_rng(seed), ["File Name;Patient ID;Site"]
    for number in range(count):
        (place := folder / f"{number // 1000:03}").mkdir(parents=True, exist_ok=True)
        left, top = rng.integers(16, size=2)
        picture = sources[rng.integers(len(sources))].crop((left, top, left + side, top + side))
        picture.paste(tuple(rng.integers(256, size=3)), (0, 0, 8, 8))
        picture.save(place / f"{number:06}.jpg", comment=str(number))
        rows.append(f"{number:06}.jpg;{seed}-{number // 2};{'NS'[number % 2]}")
    (folder / "table.csv").write_text("\n".join(rows))


def measure(work, top):
    from shiftwatch.core import open_images

    os.environ["SHIFTWATCH_HOME"] = str(top / f"workspace-{work}")
    if work == "test":
        from shiftwatch.core import shift_test
    start = time.perf_counter()
    sets = [
        open_images(top / name)
        for name in (["a.zip"] if work == "zip" else ["a"] if work == "many" else "ab")
    ]
    if work == "test":
        shift_test(*sets)
    return {"seconds": time.perf_counter() - start, "images": sum(map(len, sets))}


def row(title, work, top):
    found = in_fresh_process("benchmarks.scale", work, top)
    return {
        "Work": title,
        "Images": f"{found['images']:,}",
        "Seconds": f"{found['seconds']:.1f}",
        "Milliseconds an image": f"{1000 * found['seconds'] / found['images']:.2f}",
        "Peak GB": f"{found['gigabytes']:.2f}",
    }


def main():
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            top = Path(name)
            for seed, side in enumerate("ab"):
                write_set(top / side, size // 2, 256, seed)
            with zipfile.ZipFile(top / "a.zip", "w") as archive:
                for file in (top / "a").rglob("*.*"):
                    archive.write(file, file.relative_to(top))
            works = {
                "open": "Read two folders and their tables",
                "zip": "Read a ZIP",
                "test": "Folders to verdict",
            }
            rows += [row(title, work, top) for work, title in works.items()]
    with tempfile.TemporaryDirectory() as name:
        write_set(Path(name) / "a", MANY_FILES, 16, 0)
        rows.append(row("Read one folder of 16-pixel images", "many", Path(name)))
    publish("scale", sorted(rows, key=lambda each: each["Work"]))


if __name__ == "__main__":
    report(measure(sys.argv[1], Path(sys.argv[2]))) if sys.argv[1:] else main()
