"""One image with all that decides its pixels. It holds plain values only, so it can go to another machine."""

from typing import NamedTuple

import numpy as np

from .decode import decode
from .levels import Levels


class Original(NamedTuple):
    content: bytes | np.ndarray
    """A file's bytes, or pixels that need no decoding."""
    digest: str = ""
    shortcut: bool = False
    """Whether it is a JPEG among JPEGs, which may be decoded at a reduced size."""
    low: float = 0
    high: float = 255

    def levels(self, at_least: int | None = None) -> Levels:
        if isinstance(self.content, np.ndarray):
            return Levels(self.content)
        return decode(self.content, at_least=at_least if self.shortcut else None)[0]

    def unit(self) -> np.ndarray:
        return self.levels().unit(self.low, self.high)

    def eight_bit(self, at_least: int | None = None) -> np.ndarray:
        """uint8, grey or RGB; a JPEG may come smaller, down to `at_least` pixels a side."""
        return self.levels(at_least).eight_bit(self.low, self.high)
