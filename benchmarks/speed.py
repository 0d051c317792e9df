"""Folder to verdict beside the usual pipeline, and the test alone beside the peers' MMD."""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks import peers
from benchmarks.common import DATA, publish, real
from benchmarks.plots import speed_ratios
from benchmarks.timing import in_fresh_process, report, timed, write_variations
from benchmarks.usual import usual_features
from shiftwatch.core import open_images, shift_test
from shiftwatch.core.checks.shift.comparison import compare
from shiftwatch.core.checks.shift.run import compare_sets
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.networks.backbones import INPUT_SIZE, STAGE_WIDTHS
from shiftwatch.core.networks.default_encoder import default_encoder
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.features import encode
from shiftwatch.core.networks.hardware import fast_precision
from shiftwatch.core.stats.sample import Faults, Sample

PERMUTATIONS, LARGE_IMAGES_A_SIDE = 1000, 100
PEER_TESTS = {
    "DataEval's MMD, a permutation at a time": ("dataeval", "dataeval_mmd", {"at_once": 1}),
    "DataEval's MMD, 20 permutations at a time": ("dataeval", "dataeval_mmd", {"at_once": 20}),
    "Alibi Detect's MMD": ("alibi", "alibi_mmd", {}),
}
USUAL = {
    "Pillow, ResNet-50 and the fastest peer's MMD": ("resnet50.a1_in1k", 224),
    "The same with Shiftwatch's network and size": ("resnet18.a1_in1k", INPUT_SIZE),
}


def write_small(top):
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


def write_large(top):
    sources = [Image.open(file) for file in sorted((DATA / "idrid-full-size").glob("*.jpg"))]
    for seed, side in enumerate("ab"):
        write_variations(top / side, sources, LARGE_IMAGES_A_SIDE, seed, quality=90)


def peer_seconds(title, reference, deployment):
    peer, task, options = PEER_TESTS[title]
    peers.ask(peer, task, reference=reference[:20], deployment=deployment[:20], **options)  # Its imports.
    sides = {"reference": reference, "deployment": deployment}
    return peers.ask(peer, task, **sides, permutations=PERMUTATIONS, **options)["seconds"]


def usual(top, title, peer_test):
    first, second = (sorted(Path(top, name).rglob("*.jpg")) for name in "ab")
    start = time.perf_counter()
    features = usual_features([*first, *second], *USUAL[title])
    seconds = time.perf_counter() - start
    seconds += peer_seconds(peer_test, *np.split(features, [len(first)]))
    return {"seconds": seconds, "images": len(features)}


def ours(top, precision):
    os.environ["SHIFTWATCH_HOME"] = str(Path(top, precision))
    seconds, encoder = [], None
    for _ in range(2):
        start = time.perf_counter()
        encoder = encoder or LocalEncoder(precision=precision)
        reference, deployment = (open_images(Path(top, name)) for name in "ab")
        compare_sets(reference, [deployment], ShiftOptions(Settings()), encoder)
        seconds.append(time.perf_counter() - start)
    return {"seconds": seconds[0], "again": seconds[1]}


def synthetic_pair(*sizes):
    """Features whose values do not affect the time. The reference has attributes, so that every view runs."""
    rng, width = np.random.default_rng(0), sum(STAGE_WIDTHS)
    mixing, samples = rng.standard_normal((30, width), np.float32), []
    for side, size in enumerate(sizes):
        causes = rng.standard_normal((size, 30), np.float32)
        names = np.array([f"{side}-{row}" for row in range(size)], object)
        attributes = {} if side else {"age": causes[:, 0], "sex": np.where(causes[:, 1] > 0, "F", "M")}
        features = rng.standard_normal((size, width), np.float32)
        features += causes @ mixing
        faults = Faults(names[:8], rng.standard_normal((8, 8, width), np.float32))
        tables = pd.DataFrame(causes[:, 2:9]), pd.DataFrame(attributes)
        samples.append(Sample(names, names, features, *tables, faults=faults))
    return samples


def large_reference():
    samples = synthetic_pair(100_000, 10_000)
    start = time.perf_counter()
    compare(*samples, Settings())
    return {"seconds": time.perf_counter() - start}


def seconds_of_the_test():
    """On encoded chest X-rays, through the public function: halves that are alike, then PA against AP views."""
    images = real("nih-chest")
    patients = pd.factorize(images.table.patient)[0]
    half = np.random.default_rng(0).permutation(patients.max() + 1)[patients] % 2 == 0
    features, mine = encode(images, default_encoder()).stages, {}
    for title, first in (
        ("no shift", half),
        ("a shift to explain", (images.table["view"] == "PA").to_numpy()),
    ):
        sets = images.select(first), images.select(~first)
        seconds = [timed(shift_test, *sets, effort="quick", permutations=PERMUTATIONS)[1] for _ in range(4)]
        # The first encodes what the explanation tries.
        mine[f"`shift_test`, with {title}"] = np.median(seconds[1:])
    return {title: peer_seconds(title, features[half], features[~half]) for title in PEER_TESTS}, mine


def from_folders(write, peer_test):
    """The number of images, and each pipeline's seconds and memory, the usual one first."""
    with tempfile.TemporaryDirectory() as top:
        write(Path(top))
        found = {title: in_fresh_process(__spec__.name, "usual", top, title, peer_test) for title in USUAL}
        for precision in dict.fromkeys(["float32", fast_precision()]):
            found[f"Shiftwatch in {precision}"] = mine = in_fresh_process(
                __spec__.name, "ours", top, precision
            )
    found["Shiftwatch, again in the same process"] = mine | {"seconds": mine["again"]}
    return found[next(iter(USUAL))]["images"], found


def main():
    theirs, mine = seconds_of_the_test()
    fastest, tables, ratios = min(theirs, key=theirs.get), [], {}
    for write, size, target in ((write_small, "512 pixels", 15), (write_large, "12 megapixels", 12)):
        images, found = from_folders(write, fastest)
        slow, same, *_, best, _ = (each["seconds"] for each in found.values())
        ratios[f"Folder to verdict, {size}"] = slow / best, target
        ratios[f"With the same network, {size}"] = same / best, None
        tables.append(
            [
                {
                    f"Folder to verdict, {images:,} JPEGs of {size}": title,
                    "Seconds": f"{each['seconds']:.1f}",
                    "Times faster": f"{slow / each['seconds']:.1f}",
                    "Peak GB": f"{each['gigabytes']:.2f}" if "again" in each else "",
                }
                for title, each in found.items()
            ]
        )
    ratios |= {title.replace("`", ""): (theirs[fastest] / seconds, 30) for title, seconds in mine.items()}
    alone = [
        {
            f"The test alone, 1,860 chest X-rays, {PERMUTATIONS:,} permutations": title,
            "Seconds": f"{seconds:.2f}",
            "Times faster": f"{theirs[fastest] / seconds:.1f}",
        }
        for title, seconds in (theirs | mine).items()
    ]
    large = in_fresh_process(__spec__.name, "large_reference")
    bounded = {
        "From features to verdict": "100,000 against 10,000",
        "Seconds": f"{large['seconds']:.1f}",
        "Peak GB": f"{large['gigabytes']:.2f}",
    }
    speed_ratios(ratios)
    publish("speed", *tables, alone, [bounded])


if __name__ == "__main__":
    report(globals()[sys.argv[1]](*sys.argv[2:])) if sys.argv[1:] else main()
