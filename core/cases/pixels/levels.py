"""Grey levels for images whose file does not say which value is white.

A 16-bit file often holds 12-bit values. Stretching each image would hide a change of exposure, so
black and white are chosen once for all such images of a set, and once for both sets of a comparison.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

DETECTOR = "detector"
ARBITRARY_UNITS = "arbitrary units"
_DEPTHS = {DETECTOR: (12, 14, 16, 24, 32), ARBITRARY_UNITS: tuple(range(8, 33))}


@dataclass(frozen=True)
class Levels:
    """Decoded values, height x width or height x width x 3, before the mapping to 0..1."""

    values: np.ndarray
    white: float = 255
    scale: str = ""
    """Empty where 0 is black and `white` is white; otherwise the family whose range the set decides."""
    inverted: bool = False

    def unit(self, low: float, high: float) -> np.ndarray:
        """Values from 0 to 1. `low` and `high` are the set's range, used only if the file gives none."""
        if not self.scale:
            low, high = 0, self.white
        scaled = self.values.astype(np.float32)
        scaled -= low
        scaled /= high - low
        np.clip(scaled, 0, 1, out=scaled)
        return np.subtract(1, scaled, out=scaled) if self.inverted else scaled

    def eight_bit(self, low: float, high: float) -> np.ndarray:
        if self.values.dtype == np.uint8 and self.white == 255 and not (self.scale or self.inverted):
            return self.values
        scaled = self.unit(low, high)
        scaled *= 255
        return np.rint(scaled, out=scaled).astype(np.uint8)


def on_one_path(records: pd.DataFrame) -> pd.DataFrame:
    """Images that are compared must be decoded alike: a test sees the trace of JPEG's shortcut.

    Each image's `low` and `high` widen to the smallest usual bit depth that holds its whole family.
    """
    records = records.assign(shortcut=records["shortcut"].all())
    for scale, depths in _DEPTHS.items():
        family = records["scale"] == scale
        if family.any():
            low, high = records.loc[family, "low"].min(), records.loc[family, "high"].max()
            bits = next((bits for bits in depths if max(high + 1, -low) <= 2**bits), depths[-1])
            records.loc[family, ["low", "high"]] = (-(2.0**bits) if low < 0 else 0.0, 2.0**bits - 1)
    return records
