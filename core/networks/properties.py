"""Plain measurements of pictures, which a reviewer can check by eye."""

import torch
from torch.nn import functional

_LUMA = (0.299, 0.587, 0.114)
_BACKGROUND = 12


def measure(pictures: torch.Tensor) -> torch.Tensor:
    """The `backbones.MEASURED` values of pictures from 0 to 255, batch x 3 x size x size. Black borders are left out.

    Every measure is a map at a quarter of the size, averaged over the part that is lit.
    """
    red, green, blue = pictures.unbind(1)
    grey = (red * _LUMA[0]).add_(green, alpha=_LUMA[1]).add_(blue, alpha=_LUMA[2])
    half = halved(grey)
    quarter = halved(half)
    lit = functional.max_pool2d(-quarter, 3, 1, 1) < -_BACKGROUND
    weight = (lit | (lit.sum((1, 2), keepdim=True) < lit[0].numel() / 10)).float()
    weight /= weight.sum((1, 2), keepdim=True)

    def mean(values: torch.Tensor) -> torch.Tensor:
        return (values * weight).sum((1, 2))

    brightness = mean(quarter)
    contrast = mean((quarter - brightness[:, None, None]).square()).sqrt()
    red, green, blue = (mean(plane[:, 2::4, 2::4]) + 1 for plane in (red, green, blue))
    fine, coarse = mean(halved(_laplacian(half).square())), mean(_laplacian(quarter).square())
    # Immerkaer's mask (1996) cancels smooth structure. The mean of roots, squared, is near the median,
    # so that edges and lettering count for little.
    residue = functional.pad(grey.diff(n=2, dim=1).diff(n=2, dim=2).abs_().sqrt_(), (1, 1, 1, 1))
    noise = mean(halved(halved(residue))).square() / 6
    sharpness = (fine / (coarse + 1e-4)).sqrt()
    return torch.stack([brightness, contrast, red / green, blue / green, sharpness, noise], dim=1)


def halved(values: torch.Tensor) -> torch.Tensor:
    """By block averages over the last two axes. Smoother filters would hide faint blur and noise."""
    rows = values[..., ::2, :] + values[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]).mul_(0.25)


def _laplacian(values: torch.Tensor) -> torch.Tensor:
    inner = values[:, :, 1:-1].diff(n=2, dim=1) + values[:, 1:-1].diff(n=2, dim=2)
    return functional.pad(inner, (1, 1, 1, 1))
