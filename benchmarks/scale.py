"""Time and memory to read ever larger sets, of synthetic variations of real images."""

import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.common import publish
from benchmarks.timing import fundus_photographs, in_fresh_process, report, write_variations

SIZES, MANY_FILES = (2000, 20_000), 500_000


def measure(work, top):
    from shiftwatch.core import open_images

    os.environ["SHIFTWATCH_HOME"] = str(top / f"workspace-{work}")
    start = time.perf_counter()
    sets = [
        open_images(top / name)
        for name in (["a.zip"] if work == "zip" else ["a"] if work == "many" else "ab")
    ]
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
                write_variations(top / side, fundus_photographs(256), size // 2, seed)
            with zipfile.ZipFile(top / "a.zip", "w") as archive:
                for file in (top / "a").rglob("*.*"):
                    archive.write(file, file.relative_to(top))
            works = {"open": "Read two folders and their tables", "zip": "Read a ZIP"}
            rows += [row(title, work, top) for work, title in works.items()]
    with tempfile.TemporaryDirectory() as name:
        write_variations(Path(name) / "a", fundus_photographs(16), MANY_FILES, 0)
        rows.append(row("Read one folder of 16-pixel images", "many", Path(name)))
    publish("scale", sorted(rows, key=lambda each: each["Work"]))


if __name__ == "__main__":
    report(measure(sys.argv[1], Path(sys.argv[2]))) if sys.argv[1:] else main()
