"""Simulated acquisition faults, defined once for the whole product.

The first four, and their levels, are those of the CSG paper, which applies them to 28-pixel images with
Pillow. Its "motion blur" is a Gaussian blur. Lengths are in pixels of the picture that is passed in.
"""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from ...errors import InputError
from ...wording import listing

Strength = tuple[float, ...]
_SMOOTH = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]], np.float32) / 13


def _blur(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    return picture.filter(ImageFilter.GaussianBlur(level[0]))


def _noise(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    values = np.asarray(picture, dtype=np.float32)
    noisy = values + level[0] * rng.standard_normal(values.shape, dtype=np.float32)
    return Image.fromarray(np.rint(noisy).clip(0, 255).astype(np.uint8))


def _exposure(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    return ImageEnhance.Contrast(ImageEnhance.Brightness(picture).enhance(level[0])).enhance(level[-1])


def _sharpness(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    """Pillow's, with the same smoothing done by OpenCV in a tenth of the time. The border stays as it is."""
    import cv2

    values = np.array(picture)
    values[1:-1, 1:-1] = cv2.filter2D(values, -1, _SMOOTH)[1:-1, 1:-1]
    return Image.blend(Image.fromarray(values), picture, level[0])


def _motion(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    """The average of the picture moved along a line of this length, in a random direction."""
    import cv2

    reach = int(level[0] // 2) + 1
    along = np.linspace(-level[0] / 2, level[0] / 2, 16 * reach)
    angle = rng.uniform(0, np.pi)
    edges = np.arange(-reach - 0.5, reach + 1)
    kernel = np.histogram2d(along * np.sin(angle), along * np.cos(angle), bins=(edges, edges))[0]
    return Image.fromarray(cv2.filter2D(np.asarray(picture), -1, kernel / kernel.sum()))


def _jpeg(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    written = io.BytesIO()
    picture.save(written, "JPEG", quality=int(level[0]))
    return Image.open(written).convert(picture.mode)


def _gamma(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    curve = np.rint(255 * np.linspace(0, 1, 256) ** level[0]).astype(np.uint8)
    return Image.fromarray(curve[np.asarray(picture)])


def _colour(picture: Image.Image, level: Strength, rng: np.random.Generator) -> Image.Image:
    gains = np.array([level[0], 1, level[-1]], dtype=np.float32)
    return Image.fromarray(np.rint(np.asarray(picture.convert("RGB")) * gains).clip(0, 255).astype(np.uint8))


@dataclass(frozen=True)
class Kind:
    title: str
    unit: str
    change: Callable[[Image.Image, Strength, np.random.Generator], Image.Image]
    levels: tuple[Strength, ...]
    allowed: tuple[float, float]


KINDS = {
    "blur": Kind("Blur", "radius in pixels", _blur, ((1,), (5,), (9,)), (0, 50)),
    "noise": Kind("Noise", "standard deviation, of 255", _noise, ((25,), (50,), (90,)), (0, 255)),
    "exposure": Kind(
        "Brightness/contrast", "factors", _exposure, ((0.6, 0.6), (1.2, 1.2), (1.8, 2.0)), (0.05, 10)
    ),
    "sharpness": Kind("Sharpness", "factor", _sharpness, ((0.5,), (2.0,), (2.8,)), (0, 20)),
    "motion": Kind("Motion blur", "length in pixels", _motion, ((3,), (7,), (13,)), (1, 100)),
    "jpeg": Kind("JPEG", "quality", _jpeg, ((50,), (20,), (8,)), (1, 100)),
    "gamma": Kind("Gamma", "exponent", _gamma, ((0.6,), (1.3,), (2.0,)), (0.05, 10)),
    "colour": Kind(
        "Colour cast", "gains of red and blue", _colour, ((0.9, 1.1), (1.1, 0.9), (1.3, 0.75)), (0.2, 5)
    ),
}


@dataclass(frozen=True)
class Corruption:
    kind: str
    level: Strength

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"There is no corruption '{self.kind}'. Choose from {listing(KINDS, most=9)}.")
        kind = KINDS[self.kind]
        low, high = kind.allowed
        if not 1 <= len(self.level) <= len(kind.levels[0]) or not all(low <= v <= high for v in self.level):
            raise InputError(
                f"{self.title} is not possible: the level ({kind.unit}) must be from {low:g} to {high:g}."
            )

    @property
    def title(self) -> str:
        return f"{KINDS[self.kind].title} {'/'.join(f'{value:g}' for value in self.level)}"

    @property
    def is_pointwise(self) -> bool:
        """Whether a pixel's neighbours have no part in its change."""
        return self.kind in ("noise", "exposure", "gamma", "colour")

    def __call__(self, picture: Image.Image, rng: np.random.Generator) -> Image.Image:
        return KINDS[self.kind].change(picture, self.level, rng)


def corruptions_of(kinds: Iterable[str]) -> tuple[Corruption, ...]:
    return tuple(Corruption(kind, level) for kind in kinds for level in KINDS[kind].levels)


def parse_corruptions(text: str) -> tuple[Corruption, ...]:
    """'blur' is its three usual levels, 'blur=2,4' two of your own, and 'exposure=0.6/0.8' one of two numbers."""
    kind, _, levels = (part.strip() for part in text.lower().partition("="))
    if not levels:
        return corruptions_of([kind]) if kind in KINDS else (Corruption(kind, ()),)
    try:
        numbers = [tuple(map(float, level.split("/"))) for level in levels.split(",")]
    except ValueError as error:
        raise InputError(f"'{levels}' is not a list of levels. Write them like this: 1, 2.5") from error
    return tuple(Corruption(kind, level) for level in numbers)


PAPER_KINDS = ("blur", "noise", "exposure", "sharpness")
PAPER_CORRUPTIONS = corruptions_of(PAPER_KINDS)
UNCHANGED = Corruption("gamma", (1,))
"""Takes a clean image down the same path as a corrupted one."""


def one_corruption(text: str) -> Corruption:
    found = parse_corruptions(text)
    if len(found) > 1:
        raise InputError(
            f"'{text}' is several levels. Give one, such as {found[0].kind}={found[0].level[0]:g}."
        )
    return found[0]
