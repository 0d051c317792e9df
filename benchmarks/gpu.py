"""Files to features on a GPU, beside a DataLoader with ResNet-50. Needs no data, no weights and no network.

The pictures are synthetic and the weights random, which does not affect the time. An argument scales the counts.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
from PIL import Image
from safetensors.torch import save_file

from benchmarks.common import publish
from benchmarks.timing import timed, write_variations
from benchmarks.usual import usual_features
from shiftwatch.core import open_images
from shiftwatch.core.cases.preprocessing import Preprocessing
from shiftwatch.core.networks.backbones import QUICK
from shiftwatch.core.networks.encoder import local_encoder
from shiftwatch.core.networks.features import encode
from shiftwatch.core.networks.hardware import on_gpu
from shiftwatch.core.parallel import WORKERS, in_order

SETS = {"512 pixels": ((512, 512), 16_000), "12 megapixels": ((4288, 2848), 800)}


def smooth_picture(width, height):
    coarse = np.random.default_rng(0).integers(256, size=(height // 16, width // 16, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width + 16, height + 16), Image.Resampling.BICUBIC)


def rates(top, size, count):
    sources = [smooth_picture(*size)]

    def write(seed):
        write_variations(top / str(seed), sources, count // WORKERS, seed, quality=90)

    list(in_order(write, range(WORKERS)))
    files = sorted(top.rglob("*.jpg"))
    images, reading = timed(open_images, top, one_per_patient=True)
    # Neither side is timed while the GPU and its libraries start.
    usual_features(files[:8], pretrained=False)
    encode(images.select(range(2)).prepared_as(Preprocessing(crop=True)), local_encoder())
    theirs, mine = (
        timed(usual_features, files, pretrained=False)[1],
        timed(encode, images, local_encoder())[1],
    )
    return {
        "Images": f"{len(files):,}",
        "DataLoader and ResNet-50, a second": f"{len(files) / theirs:,.0f}",
        "Shiftwatch, a second": f"{len(images) / mine:,.0f}",
        "Times faster": f"{theirs / mine:.1f}",
        "With the first check of every file": f"{theirs / (mine + reading):.1f}",
    }


def main(share=1.0):
    with tempfile.TemporaryDirectory() as top:
        save_file(
            timm.create_model(QUICK.architecture).state_dict(), weights := Path(top, "random.safetensors")
        )
        os.environ.update(SHIFTWATCH_WEIGHTS=str(weights), SHIFTWATCH_HOME=str(Path(top, "workspace")))
        rows = [
            {"JPEGs of": title} | rates(Path(top, title), size, round(share * count))
            for title, (size, count) in SETS.items()
        ]
    publish("gpu", rows) if on_gpu() else print("Not a GPU, so not published:", rows)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
