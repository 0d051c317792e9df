"""Features on a common scale."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from .arrays import Array, library_of
from .backbones import BLOCK_WIDTHS, STAGE_WIDTHS


def _stages(values: Array) -> list[Array]:
    """The columns of each of an encoder's stages."""
    width = values.shape[-1]
    widths = next((each for each in (STAGE_WIDTHS, BLOCK_WIDTHS) if sum(each) == width), (width,))
    return [values[..., start:end] for start, end in pairwise([0, *accumulate(widths)])]


@dataclass(frozen=True)
class Scaling:
    """Standardises, and weights each of the encoder's stages equally, to a mean squared length near 1."""

    centre: Array
    spread: Array

    @classmethod
    def of(cls, features: Array) -> "Scaling":
        squares = features - (centre := features.mean(0))
        squares *= squares
        stages = _stages(squares.mean(0) ** 0.5)
        # The floor keeps rounding noise in a channel that hardly fires from counting as a signal.
        floored = [(s + 0.05 * s.mean() + 1e-12) * (len(stages) * len(s)) ** 0.5 for s in stages]
        return cls(centre, library_of(features).concat(floored))

    @classmethod
    def by_stage(cls, features: Array) -> "Scaling":
        """One scale for each stage, and none for each channel."""
        variances = _stages(((features - features.mean(0)) ** 2).mean(0))
        sizes = [0 * stage + (stage.sum() ** 0.5).clip(min=1e-12) for stage in variances]
        return cls(features.mean(0), library_of(features).concat(sizes))

    def __call__(self, features: Array) -> Array:
        scaled = features - self.centre
        scaled /= self.spread
        return scaled

    @property
    def unit_spread(self) -> Array:
        return self.spread / len(self.spread) ** 0.5

    def to_unit(self, features: Array) -> Array:
        """For training, which wants single entries of about 1."""
        return Scaling(self.centre, self.unit_spread)(features)
