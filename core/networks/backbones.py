"""The two frozen networks that turn a picture into features. Each has a file, which alone imports torch."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ..cases.pixels.recent import WORKING_SIZE

STAGE_WIDTHS = (64, 64, 128, 256, 512)
BLOCK_WIDTHS = (384,) * 6
MEASURED = ("brightness", "contrast", "redness", "blueness", "sharpness", "noise")
# Nearly as powerful as 224 at a third of the cost, since fine detail is measured apart.
INPUT_SIZE = WORKING_SIZE // 2
STRONG_SIZE = 224


@dataclass(frozen=True)
class Backbone:
    module: str
    architecture: str
    description: str
    width: int

    @property
    def code(self) -> Any:
        """With `build()` and `features(network, pictures)`. Pictures run from 0 to 255: batch x 3 x size x size."""
        return import_module(f".{self.module}", __package__)


QUICK = Backbone("resnet", "resnet18", f"five stages, {INPUT_SIZE} pixels", sum(STAGE_WIDTHS) + len(MEASURED))
STRONG = Backbone(
    "dinov2", "vit_small_patch14_dinov2", f"three blocks, {STRONG_SIZE} pixels", sum(BLOCK_WIDTHS)
)
