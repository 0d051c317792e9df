"""A batch of images on its way to the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..cases.network_input import corrupted, small, square
from ..cases.pixels.corruptions import Corruption
from ..cases.pixels.original import Original
from ..cases.pixels.recent import WORKING_SIZE
from ..cases.preprocessing import Preprocessing


@dataclass(frozen=True)
class Batch:
    originals: Sequence[Original]
    corruption: Corruption | None = None
    preprocessing: Preprocessing = field(default_factory=Preprocessing)

    def decoded(self) -> np.ndarray:
        """uint8, batch x size x size x 3 at the working size.

        Always on the CPU. A GPU's decoder leaves some files to another, and a test sees that as a shift.
        """
        return np.stack([self._picture(original) for original in self.originals])

    def _picture(self, original: Original) -> np.ndarray:
        # One corruption is seldom the only one.
        picture = small(original, WORKING_SIZE, wanted_again=bool(self.corruption))
        return square(corrupted(picture, original, self.corruption), WORKING_SIZE, self.preprocessing)
