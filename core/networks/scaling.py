"""Features on a common scale."""

from dataclasses import dataclass

import torch

STAGE_WIDTHS = (64, 64, 128, 256, 512)
BLOCK_WIDTHS = (384,) * 6


@dataclass(frozen=True)
class Scaling:
    """Standardises, and weights each of the encoder's stages equally, to a mean squared length near 1."""

    centre: torch.Tensor
    spread: torch.Tensor

    @classmethod
    def of(cls, features: torch.Tensor) -> "Scaling":
        centre = features.mean(0)
        spread = (features - centre).square_().mean(0).sqrt()
        widths = next(
            (each for each in (STAGE_WIDTHS, BLOCK_WIDTHS) if sum(each) == len(centre)), (len(centre),)
        )
        # The floor keeps rounding noise in a channel that hardly fires from counting as a signal.
        stages = [(s + 0.05 * s.mean() + 1e-12) * (len(widths) * len(s)) ** 0.5 for s in spread.split(widths)]
        return cls(centre, torch.cat(stages))

    @classmethod
    def by_stage(cls, features: torch.Tensor) -> "Scaling":
        """One scale for each stage, and none for each channel."""
        stages = (features - features.mean(0)).split(STAGE_WIDTHS, dim=1)
        sizes = [
            stage.square().sum(1).mean().sqrt().clamp(min=1e-12).expand(stage.shape[1]) for stage in stages
        ]
        return cls(features.mean(0), torch.cat(sizes))

    def __call__(self, features: torch.Tensor) -> torch.Tensor:
        return (features - self.centre).div_(self.spread)

    @property
    def unit_spread(self) -> torch.Tensor:
        return self.spread / len(self.spread) ** 0.5

    def to_unit(self, features: torch.Tensor) -> torch.Tensor:
        """For training, which wants single entries of about 1."""
        return (features - self.centre).div_(self.unit_spread)
