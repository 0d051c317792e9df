"""A timm or torchvision network, built to fit a checkpoint."""

from typing import Any

import torch
from torch import nn

from ..errors import InputError
from .model_settings import ModelSettings

# Used in training only, and often missing, or left at ImageNet's 1,000 classes.
_AUXILIARY_HEADS = ("aux1.", "aux2.", "AuxLogits.")


def without_auxiliary_heads(state: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: value for name, value in state.items() if not name.startswith(_AUXILIARY_HEADS)}


def network_to_fit(state: dict[str, torch.Tensor], settings: ModelSettings) -> tuple[nn.Module, bool]:
    """The network, still without the weights, and whether it takes one channel."""
    rows = {len(value) for value in state.values() if value.ndim == 2}
    outputs = 1 if len(settings.classes) == 2 and 1 in rows and 2 not in rows else len(settings.classes)
    network = _built(settings, outputs, channels=3)
    layers = ((name, layer) for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d))
    name, first = next(((name, layer) for name, layer in layers if layer.in_channels == 3), ("", None))
    if first is None or state.get(f"{name}.weight", first.weight).shape[1:2] != (1,):
        return network, False
    if settings.library == "timm":
        return _built(settings, outputs, channels=1), True
    # torchvision has no option for it, so people replace the first layer, with or without a bias.
    first.in_channels, first.weight = 1, nn.Parameter(first.weight[:, :1].clone())
    first.bias = nn.Parameter(torch.zeros(first.out_channels)) if f"{name}.bias" in state else None
    if getattr(network, "transform_input", False):  # It works on three colours.
        vars(network)["transform_input"] = False
    return network, True


def _built(settings: ModelSettings, outputs: int, *, channels: int) -> nn.Module:
    import timm
    import torchvision

    name = settings.architecture.split(".")[0]
    options: dict[str, Any] = {"num_classes": outputs}
    # Only names in the libraries' own lists: timm would also fetch 'hf-hub:' names from the network.
    if settings.library == "torchvision" and name in torchvision.models.list_models(torchvision.models):
        if settings.can_transform_input:
            options.update(transform_input=settings.transforms_input, aux_logits=False, init_weights=False)
        return torchvision.models.get_model(name, weights=None, **options)
    if settings.library == "timm" and name in timm.list_models():
        if timm.get_pretrained_cfg_value(name, "fixed_input_size"):
            options["img_size"] = settings.size
        return timm.create_model(name, pretrained=False, in_chans=channels, **options)
    raise InputError(
        f"{settings.library} has no architecture '{name}'. Give its exact name, such as resnet50."
    )
