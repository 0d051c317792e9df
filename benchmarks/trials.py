"""What can go wrong in the field, each tried on real chest X-rays with a small model, and the level that it ends at."""

import sys
from dataclasses import replace

import numpy as np
from PIL import Image

from benchmarks.common import SCRATCH, finding, publish, real, reference_sample, with_model_scores
from shiftwatch.core import open_images, watch, watch_device
from shiftwatch.core.networks.default_encoder import default_encoder

REFERENCE, MONTH, MONTHS = 380, 120, 6
SITES = np.array(["North", "South", "West"])


def copy_of(images, name, change):
    folder = SCRATCH / f"trial-{name}"
    if not folder.exists():
        folder.mkdir(parents=True)
        for row in range(len(images)):
            change(Image.fromarray(images.original(row).eight_bit())).save(
                folder / f"{row:05}.png", compress_level=1
            )
    return replace(open_images(folder, one_per_patient=True), table=images.table)


def scored():
    """One image a patient, at one of three made-up sites."""
    images = real("nih-chest")
    images = images.select(~images.table.patient.duplicated())
    sick = finding(images.table.label).to_numpy()
    model = with_model_scores(reference_sample(images, default_encoder())).outputs.score.to_numpy()
    score = model if model[sick].mean() > model[~sick].mean() else 1 - model
    site = SITES[np.arange(len(images)) % len(SITES)]
    table = (
        images.table[["file", "patient"]]
        .assign(label=sick * 1, score=score, site=site)
        .astype({"site": "str"})
    )
    return replace(images, table=table)


def edited(**columns):
    return lambda cases, *_: replace(cases, table=cases.table.assign(**columns))


def trials(images, threshold):
    """For each, the right level, and what it does to a batch from the third on."""
    rng = np.random.default_rng(0)
    camera = copy_of(
        images, "camera", lambda picture: picture.point(lambda level: 255 * (level / 255) ** 0.8)
    )
    resized = copy_of(images, "resized", lambda picture: picture.resize((200, 200)))
    both = replace(
        images,
        records=images.records.where(
            images.table.site != "North",
            camera.records.assign(path=[bytes(camera.folder) + b"/" + each for each in camera.records.path]),
            axis=0,
        ),
    )
    return {
        "Nothing changes": ("none", lambda cases, *_: cases),
        "A worse model": (
            "alarm",
            edited(score=lambda table: table.score.sample(frac=1, random_state=rng).to_numpy()),
        ),
        "A raised threshold": (
            "alarm",
            edited(result=lambda table: (table.score > images.table.score.quantile(0.8)) * 1),
        ),
        "The labels drift": (
            "alarm",
            edited(
                label=lambda table: table.label.mask(
                    (table.score < threshold) & (rng.random(len(table)) < 0.6), 1
                )
            ),
        ),
        "No result for 42%": (
            "alarm",
            edited(score=lambda table: table.score.mask(rng.random(len(table)) < 0.42)),
        ),
        "A site stops sending": ("alarm", lambda cases, _: cases.select(cases.table.site != "South")),
        "A harmless new camera at one site": ("change", lambda _, rows: both.select(rows)),
        "Another export size": ("change", lambda _, rows: resized.select(rows)),
    }


def first(months):
    return min(months, default=MONTHS + 1) - 2


def main(years=3):
    images = scored()
    threshold = float(images.table.score[images.table.label == 1].quantile(0.15))
    options, rows = {"threshold": threshold, "claimed": {"sensitivity": 0.8}}, []
    for title, (right, change) in trials(images, threshold).items():
        levels, delays, earlier = [], [], []
        for seed in range(years):
            order = np.random.default_rng(seed).permutation(len(images))
            months = order[REFERENCE : REFERENCE + MONTH * MONTHS].reshape(MONTHS, -1)
            reference = images.select(order[:REFERENCE])
            batches = [
                change(images.select(own), own) if n > 1 else images.select(own)
                for n, own in enumerate(months)
            ]
            signals = watch_device(reference, batches, seed=seed, **options)
            levels.append(
                next((level for level in ("alarm", "change") if (signals.level == level).any()), "none")
            )
            delays.append(first(signals.batch[signals.level == right]))
            if right == "change":
                alone = watch(reference, batches, seed=seed)
                earlier.append(first(alone.batch[alone.alarm]))
        rows.append(
            {
                "From the third batch on": title,
                "Right level": right if right != "none" else "neither",
                f"Years that end there, of {years}": levels.count(right),
                "Median batches to it": "" if right == "none" else f"{np.median(delays):g}",
                "For `watch`": f"{np.median(earlier):g}" if earlier else "",
            }
        )
        print(rows[-1], levels, file=sys.stderr, flush=True)
    publish("trials", rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
