"""A linear head on the encoder's features, as a network on pixels, so that it has attention maps."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ..cases.image_set import ImageSet
from ..cases.network_input import network_inputs
from .arrays import array
from .backbones import INPUT_SIZE, QUICK
from .device import device, tensor
from .scaling import Scaling
from .weights import normalised, pretrained

_GRID = INPUT_SIZE // 16
_USUAL_FROM = 24


def _stage_grid(encoder: Any, batch: torch.Tensor) -> torch.Tensor:
    stages = encoder.forward_intermediates(batch, intermediates_only=True)
    return torch.cat([functional.adaptive_avg_pool2d(stage, _GRID) for stage in stages], dim=1)


def usual_pattern(reference: ImageSet) -> torch.Tensor:
    """What each place usually holds, around the image's mean. Without it, black corners would light up."""
    pixels = network_inputs(reference, reference.records["picture"].argsort()[:_USUAL_FROM], INPUT_SIZE)
    with torch.no_grad():
        grid = _stage_grid(
            pretrained(QUICK.architecture).to(device()).eval(), normalised(tensor(pixels))
        ).mean(0)
    return grid - grid.mean((1, 2), keepdim=True)


def in_feature_units(head: nn.Module, scaling: Scaling, pattern: torch.Tensor) -> dict[str, torch.Tensor]:
    """A head that was trained on scaled features, restated for features minus their centre."""
    weight, bias = (parameter.detach() for parameter in head.parameters())
    return {
        "centre": tensor(array(scaling.centre)),
        "weight": weight / tensor(array(scaling.unit_spread)),
        "bias": bias.clone(),
        "pattern": pattern,
    }


def read_out(head: dict[str, torch.Tensor], features: torch.Tensor) -> torch.Tensor:
    return functional.linear(features - head["centre"], head["weight"], head["bias"])


class Readout(nn.Module):
    """All five stages meet in one map, whose spatial mean is the cached features."""

    def __init__(self, head: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.head = head
        self.encoder = pretrained(QUICK.architecture).to(head["weight"].device).eval()
        self.evidence = nn.ReLU()

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        grid = _stage_grid(self.encoder, batch) - self.head["centre"][:, None, None] - self.head["pattern"]
        # Above and below the average as separate channels, since CAM methods assume none is negative.
        above, below = self.evidence(torch.cat([grid, -grid], dim=1)).mean((2, 3)).chunk(2, dim=1)
        return functional.linear(above - below, self.head["weight"], self.head["bias"])
