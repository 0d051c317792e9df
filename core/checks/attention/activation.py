"""Class activation maps, through the grad-cam package."""

import copy
import math
from collections import Counter
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from ...errors import InputError

Reshape = Callable[[torch.Tensor], torch.Tensor] | None
_CLASSES = {"gradcam": "GradCAM", "gradcam++": "GradCAMPlusPlus", "xgradcam": "XGradCAM"}


def activation_map(
    network: nn.Module, batch: torch.Tensor, method: str, target: int | None
) -> tuple[np.ndarray, torch.Tensor, int]:
    """For a batch of one: the map from 0 to 1, the outputs, and the class, by default the likeliest.

    The map is all 0 where nothing speaks for the class. A single output stands for the second of two.
    """
    import pytorch_grad_cam

    # Hooks belong to the network, and other tabs may be using it.
    network = copy.deepcopy(network).eval()
    # With frozen weights, only the input can carry gradients to the layer.
    batch = batch.detach().clone().requires_grad_()
    with torch.enable_grad():
        outputs, layer, reshape = _choose_layer(network, batch)
        single = outputs.numel() == 1
        if target is None:
            target = int(outputs.item() > 0) if single else int(outputs.argmax())

        def evidence(output: torch.Tensor) -> torch.Tensor:
            return output.sum() * (1 if target else -1) if single else output[target]

        maker = getattr(pytorch_grad_cam, _CLASSES[method])(network, [layer], reshape_transform=reshape)
        return maker(batch, [evidence])[0], outputs.detach(), target


def _choose_layer(network: nn.Module, batch: torch.Tensor) -> tuple[torch.Tensor, nn.Module, Reshape]:
    """The last layer that still has places, and whose places reach the output."""
    seen: list[tuple[nn.Module, torch.Tensor]] = []
    hooks = [
        module.register_forward_hook(lambda m, _, out: seen.append((m, out))) for module in network.modules()
    ]
    outputs = network(batch)
    for hook in hooks:
        hook.remove()
    calls = Counter(module for module, _ in seen)
    for module, output in reversed(seen):
        if calls[module] > 1 or not isinstance(output, torch.Tensor) or not output.requires_grad:
            continue
        if output.ndim == 4 and output.shape[2] == output.shape[3] > 1:
            return outputs, module, None
        if output.ndim == 4 and output.shape[1] == output.shape[2] > 1:
            return outputs, module, lambda places: places.permute(0, 3, 1, 2)
        if output.ndim == 3 and output.shape[1] >= 4 and isinstance(module, nn.LayerNorm):
            # After a transformer's last attention only the class token counts, and patches get no gradient.
            [gradient] = torch.autograd.grad(outputs.max(), output, retain_graph=True, allow_unused=True)
            if gradient is not None and _patch_grid(gradient).any():
                return outputs, module, _patch_grid
    raise InputError("This network has no layer with places in the image, so it has no attention maps.")


def _patch_grid(tokens: torch.Tensor) -> torch.Tensor:
    """Class and register tokens come first."""
    side = math.isqrt(tokens.shape[1])
    return tokens[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
