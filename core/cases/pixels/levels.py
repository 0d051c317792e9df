"""Grey levels for images whose file does not say which value is white.

A 16-bit file often holds 12-bit values. Stretching each image would hide a change of exposure, so
black and white are chosen once for all such images of a set, and once for both sets of a comparison.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

DETECTOR = "detector"
ARBITRARY_UNITS = "arbitrary units"
_DETECTOR_DEPTHS = (12, 14, 16, 24, 32)
_PIXELS_SAMPLED = 2**16
_STRAY_PIXELS, _STRAY_IMAGES = 0.001, 0.02
_FEWEST_WITH_A_STRAY = 5
# Noise and ringing dip below zero. A signal, such as a phase, goes at least this far down for each step up.
_SIGNED_FROM = 1 / 16


@dataclass(frozen=True)
class Levels:
    """Decoded values, height x width or height x width x 3, before the mapping to 0..1."""

    values: np.ndarray
    white: float = 255
    scale: str = ""
    """Empty where 0 is black and `white` is white; otherwise the family whose range the set decides."""
    inverted: bool = False
    padding: np.ndarray | None = None
    """A mask of the pixels that are no part of the picture. They are black."""

    def unit(self, low: float, high: float) -> np.ndarray:
        """Values from 0 to 1. `low` and `high` are the set's range, used only if the file gives none."""
        if not self.scale:
            low, high = 0, self.white
        scaled = self.values.astype(np.float32)
        scaled -= low
        scaled /= high - low
        np.clip(scaled, 0, 1, out=scaled)
        if self.inverted:
            np.subtract(1, scaled, out=scaled)
        if self.padding is not None:
            scaled[self.padding] = 0
        return scaled

    def eight_bit(self, low: float, high: float) -> np.ndarray:
        plain = not (self.scale or self.inverted) and self.padding is None
        if self.values.dtype == np.uint8 and self.white == 255 and plain:
            return self.values
        scaled = self.unit(low, high)
        scaled *= 255
        return np.rint(scaled, out=scaled).astype(np.uint8)

    @cached_property
    def content(self) -> np.ndarray:
        """The values without the padding."""
        return self.values if self.padding is None else self.values[~self.padding]


def own_range(content: np.ndarray) -> tuple[float, float]:
    """Of one image, without the few pixels that lie far outside the rest."""
    some = content.ravel()[:: content.size // _PIXELS_SAMPLED | 1]
    low, usual = np.quantile(some, [0.01, 1 - _STRAY_PIXELS], method="nearest").astype(float).tolist()
    high = float(content.max())
    return low, float(content[content <= 2 * usual].max()) if high > 2 * usual > 0 else high


def with_shared_range(records: pd.DataFrame) -> pd.DataFrame:
    """For one set, from each image's own range. `clipped` marks the few that are far brighter than all others."""
    records = records.assign(clipped=False)
    for scale in (DETECTOR, ARBITRARY_UNITS):
        if not (family := records["scale"] == scale).any():
            continue
        low, high = records.loc[family, "low"], records.loc[family, "high"]
        signed = (-low > _SIGNED_FROM * high.clip(lower=0)).mean() > 0.5
        peaks = np.maximum(high, -low - 1) if signed else high
        spared = math.ceil(_STRAY_IMAGES * len(peaks)) if len(peaks) >= _FEWEST_WITH_A_STRAY else 0
        white = _white(scale, peaks[peaks <= 2 * peaks.nlargest(spared + 1).iloc[-1]].max())
        records.loc[family, "clipped"] = peaks > white
        records.loc[family, ["low", "high"]] = (-_above(white) if signed else 0.0, white)
    return on_one_path(records)


def _white(scale: str, peak: float) -> float:
    """The smallest usual one that holds this value. Units such as a PET's SUV may end far below 255."""
    if scale == DETECTOR:
        return next((2.0**bits - 1 for bits in _DETECTOR_DEPTHS if peak < 2**bits), 2.0**32 - 1)
    if not peak > 0:
        return 255.0
    return 2.0 ** math.ceil(math.log2(peak)) if peak <= 128 else 2.0 ** math.ceil(math.log2(peak + 1)) - 1


def _above(white: float) -> float:
    return 2.0 ** math.ceil(math.log2(white))


def on_one_path(records: pd.DataFrame) -> pd.DataFrame:
    """Images that are compared must be decoded alike: a test sees the trace of JPEG's shortcut.

    Each set's range widens to hold that of the others.
    """
    records = records.assign(shortcut=records["shortcut"].all())
    for scale in (DETECTOR, ARBITRARY_UNITS):
        if (family := records["scale"] == scale).any():
            low, white = records.loc[family, "low"].min(), records.loc[family, "high"].max()
            records.loc[family, ["low", "high"]] = (-_above(white) if low < 0 else 0.0, white)
    return records
