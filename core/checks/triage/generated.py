"""Synthetic outliers, for a reference that comes without any."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ...cases.pixels.corruptions import Corruption
from ...cases.pixels.recent import WORKING_SIZE


def unrelated_picture(rng: np.random.Generator) -> np.ndarray:
    """Clouds of noise under heaps of shapes, whose statistics resemble those of photographs."""
    size = WORKING_SIZE
    coarse = rng.integers(0, 256, (*rng.integers(2, 40, 2), 3), dtype=np.uint8)
    picture = Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC)
    draw, palette = ImageDraw.Draw(picture), rng.integers(0, 256, (rng.integers(2, 9), 3))
    for _ in range(rng.choice([0, 5, 30, 120])):
        centre, reach = rng.uniform(0, size, 2), size * 0.3 * rng.random(2) ** 2 + 2
        colour = tuple(np.clip(rng.choice(palette) + rng.normal(0, 15, 3), 0, 255).astype(int))
        shape = (draw.ellipse, draw.rectangle, draw.line)[rng.integers(3)]
        shape([*(centre - reach), *(centre + reach)], fill=colour)
    picture = Corruption("blur", (rng.uniform(0, 3),))(picture, rng)
    return np.asarray((picture.convert("L") if rng.random() < 0.3 else picture).convert("RGB"))


def as_by_another_device(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same subject with another exposure, colour, focus, resolution, noise and framing."""
    picture, size = Image.fromarray(pixels), len(pixels)
    grey = bool((pixels == pixels[..., :1]).all())
    changes = [
        Corruption("gamma", (np.exp(rng.uniform(-0.5, 0.5)),)),
        Corruption("exposure", tuple(np.exp(rng.uniform(-0.35, 0.25, 2)))),
        Corruption("colour", (1, 1) if grey else tuple(np.exp(rng.uniform((-0.2, -0.7), (0.2, 0.4))))),
        Corruption("blur", (rng.uniform(0, 1.2),)),
    ]
    for change in changes:
        picture = change(picture, rng)
    if rng.random() < 0.25:
        coarse = picture.resize((int(rng.integers(24, 80)),) * 2)
        picture = coarse.resize((size, size), Image.Resampling.BILINEAR)
    across, down = (int(size * share) for share in rng.uniform(-0.1, 0.15, 2))
    picture = ImageOps.crop(picture, (across, down, across, down))
    picture = picture.resize((size, size), Image.Resampling.BILINEAR)
    noisy = Corruption("noise", (rng.uniform(0, 3),))(picture.convert("L") if grey else picture, rng)
    return np.asarray(noisy.convert("RGB"))
