"""A batch of images on its way to the encoder's device."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from PIL import Image

from ..cases.network_input import corrupted, small, square
from ..cases.pixels.corruptions import Corruption
from ..cases.pixels.original import Original
from ..cases.pixels.recent import WORKING_SIZE
from ..cases.preprocessing import Preprocessing
from .device import array, device


@dataclass(frozen=True)
class Batch:
    originals: Sequence[Original]
    corruption: Corruption | None = None
    preprocessing: Preprocessing = field(default_factory=Preprocessing)

    @property
    def is_jpeg(self) -> bool:
        return all(original.shortcut for original in self.originals)

    def halves(self) -> list["Batch"]:
        middle = len(self.originals) // 2
        parts = self.originals[:middle], self.originals[middle:]
        return [replace(self, originals=part) for part in parts]

    def decoded_by_pillow(self) -> torch.Tensor:
        """uint8, batch x 3 x size x size at the working size."""
        pictures = [self._finished(self._small(original), original) for original in self.originals]
        return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)

    def decoded_on_device(self) -> torch.Tensor:
        """The same for JPEGs. Only preprocessing or a corruption takes a picture, once it is small, through Pillow."""
        from torchvision.transforms.v2.functional import resize

        from .device_jpeg import reduced_jpegs

        decoded = reduced_jpegs([bytes(original.content) for original in self.originals], WORKING_SIZE)
        pictures = []
        for original, picture in zip(self.originals, decoded, strict=True):
            if picture is not None and not (self.preprocessing.steps or self.corruption):
                pictures.append(resize(picture, [WORKING_SIZE] * 2, antialias=True))
                continue
            on_host = self._small(original) if picture is None else _for_pillow(picture)
            pictures.append(torch.tensor(self._finished(on_host, original), device=device()).permute(2, 0, 1))
        return torch.stack(pictures)

    def _small(self, original: Original) -> Image.Image:
        # One corruption is seldom the only one.
        return small(original, WORKING_SIZE, wanted_again=bool(self.corruption))

    def _finished(self, picture: Image.Image, original: Original) -> np.ndarray:
        return square(corrupted(picture, original, self.corruption), WORKING_SIZE, self.preprocessing)


def _for_pillow(picture: torch.Tensor) -> Image.Image:
    """A grey picture stays grey, so that noise falls on it as it does after Pillow's decoder."""
    grey = bool((picture == picture[0]).all())
    return Image.fromarray(array(picture[0] if grey else picture.permute(1, 2, 0)))
