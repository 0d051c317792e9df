"""A linear head on the encoder's features, as a network on pixels, so that it has attention maps."""

import torch
from torch import nn
from torch.nn import functional

from .encoder import INPUT_SIZE
from .scaling import Scaling
from .weights import ENCODER, pretrained

_GRID = INPUT_SIZE // 16


def in_feature_units(head: nn.Module, scaling: Scaling) -> dict[str, torch.Tensor]:
    """A head that was trained on scaled features, restated for features minus their centre."""
    weight, bias = (parameter.detach() for parameter in head.parameters())
    return {"centre": scaling.centre.clone(), "weight": weight / scaling.unit_spread, "bias": bias.clone()}


def read_out(head: dict[str, torch.Tensor], features: torch.Tensor) -> torch.Tensor:
    return functional.linear(features - head["centre"], head["weight"], head["bias"])


class Readout(nn.Module):
    """All five stages meet in one map, whose spatial mean is the cached features."""

    def __init__(self, head: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.head = head
        self.encoder = pretrained(ENCODER).to(head["weight"].device).eval()
        self.evidence = nn.ReLU()

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        stages = self.encoder.forward_intermediates(batch, intermediates_only=True)
        grid = torch.cat([functional.adaptive_avg_pool2d(stage, _GRID) for stage in stages], dim=1)
        grid = grid - self.head["centre"][:, None, None]
        # Above and below the average as separate channels, since CAM methods assume none is negative.
        above, below = self.evidence(torch.cat([grid, -grid], dim=1)).mean((2, 3)).chunk(2, dim=1)
        return functional.linear(above - below, self.head["weight"], self.head["bias"])
