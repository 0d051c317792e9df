"""A timm or torchvision network, built to fit a checkpoint."""

from dataclasses import replace
from typing import Any

import torch
from torch import nn

from ..errors import InputError
from .model_settings import USUAL_ARCHITECTURES, ModelSettings, architecture_key

State = dict[str, torch.Tensor]

# Used in training only, and often missing, or left at ImageNet's 1,000 classes.
_AUXILIARY_HEADS = ("aux1.", "aux2.", "AuxLogits.")
# No layer has this width, so it marks the last one.
_MARK = 7919


def without_auxiliary_heads(state: State) -> State:
    return {name: value for name, value in state.items() if not name.startswith(_AUXILIARY_HEADS)}


def outputs_in(state: State, settings: ModelSettings) -> int | None:
    """How many outputs the checkpoint has; None if its layers are not those of this architecture."""
    with torch.device("meta"):
        wanted = _fitted(state, settings, _MARK)[0].state_dict()
    names = {name for name in (*wanted, *state) if not name.endswith("num_batches_tracked")}
    if not names <= wanted.keys() & state.keys():
        return None
    # A transformer's positions follow the input size, which is asked about separately.
    shapes = [(wanted[name].shape, state[name].shape) for name in names if "pos_embed" not in name]
    if any(len(own) != len(found) for own, found in shapes):
        return None
    differing = {pair for own, found in shapes for pair in zip(own, found, strict=True) if pair[0] != pair[1]}
    return next(iter(differing))[1] if [own for own, _ in differing] == [_MARK] else None


def recognised(state: State, settings: ModelSettings, hint: str = "") -> tuple[ModelSettings, int] | None:
    """The settings with the first usual architecture that the checkpoint fits, and its number of outputs."""
    hinted = [(library, hint) for library in USUAL_ARCHITECTURES if hint and _exact_name(library, hint)]
    usual = [(library, name) for library, names in USUAL_ARCHITECTURES.items() for name in names]
    for library, name in (*hinted, *usual):
        if outputs := outputs_in(state, tried := replace(settings, library=library, architecture=name)):
            return tried, outputs
    return None


def network_to_fit(state: State, settings: ModelSettings, file: str) -> tuple[nn.Module, bool]:
    """The network, still without the weights, and whether it takes one channel."""
    if outputs := outputs_in(state, settings):
        return _fitted(state, settings, outputs)
    step = "Ask whoever trained it for its library and architecture, or for an ONNX file."
    if found := recognised(state, settings):
        step = f"It fits {found[0].architecture} from {found[0].library}. Choose that."
    raise InputError(
        f"{file} does not fit the architecture {settings.architecture} from {settings.library}. {step}"
    )


def _fitted(state: State, settings: ModelSettings, outputs: int) -> tuple[nn.Module, bool]:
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


def _exact_name(library: str, typed: str) -> str:
    """Only from the libraries' own lists: timm would also fetch 'hf-hub:' names from the network."""
    import timm
    import torchvision

    names = timm.list_models() if library == "timm" else torchvision.models.list_models(torchvision.models)
    alike = [name for name in names if architecture_key(name) == architecture_key(typed)]
    return next((name for name in alike if name == typed.partition(".")[0]), "".join(alike[:1]))


def _built(settings: ModelSettings, outputs: int, *, channels: int) -> nn.Module:
    import timm
    import torchvision

    if not (name := _exact_name(settings.library, settings.architecture)):
        raise InputError(
            f"{settings.library} has no architecture '{settings.architecture}'. Give its name there, such as resnet50."
        )
    options: dict[str, Any] = {"num_classes": outputs}
    if settings.library == "torchvision":
        if settings.can_transform_input:
            options.update(transform_input=settings.transforms_input, aux_logits=False, init_weights=False)
        return torchvision.models.get_model(name, weights=None, **options)
    if timm.get_pretrained_cfg_value(name, "fixed_input_size"):
        options["img_size"] = settings.size
    return timm.create_model(name, pretrained=False, in_chans=channels, **options)
