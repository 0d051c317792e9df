"""Weights in a network: reading a file of them, and the input that pretrained ones expect."""

from pathlib import Path
from typing import Any

import torch

from ..errors import InputError, WeightsError
from .model_settings import IMAGENET_MEAN, IMAGENET_STD
from .weight_files import FETCH_AGAIN, weights_file

_SAVE_AGAIN = {
    "in_code": "Save the model's state_dict() as safetensors.",
    "on_screen": "Ask whoever trained it for its weights as a safetensors or an ONNX file.",
}


def read_state(path: Path) -> dict[str, torch.Tensor]:
    return read_checkpoint(path)[0]


def read_checkpoint(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """The tensors in a safetensors file or a weights-only PyTorch file, and what else was saved with them."""
    from safetensors import safe_open
    from safetensors.torch import load

    with path.open("rb") as stream:
        is_safetensors = stream.read(9)[8:] == b"{"
    try:
        state: Any = load(path.read_bytes()) if is_safetensors else torch.load(path, "cpu", weights_only=True)
        notes = (safe_open(path, "pt").metadata() or {}) if is_safetensors else state
    except Exception as error:  # Both readers raise many types for a foreign file.
        raise InputError(
            f"{path.name} is neither safetensors nor a plain PyTorch state dict; files that need unpickling "
            "are never opened.",
            **_SAVE_AGAIN,
        ) from error
    for wrapper in ("state_dict", "model_state_dict", "model"):
        state = state.get(wrapper, state) if isinstance(state, dict) else state
    if not isinstance(state, dict) or not all(isinstance(value, torch.Tensor) for value in state.values()):
        raise InputError(f"{path.name} holds no state dict.", **_SAVE_AGAIN)
    return {
        name.removeprefix("module.").removeprefix("_orig_mod."): each for name, each in state.items()
    }, notes


def with_prefix(state: dict[str, torch.Tensor], prefix: str) -> dict[str, torch.Tensor]:
    """For keeping several networks in one file."""
    return {f"{prefix}.{name}": value.detach().cpu().contiguous().clone() for name, value in state.items()}


def without_prefix(
    state: dict[str, torch.Tensor], prefix: str, device: torch.device
) -> dict[str, torch.Tensor]:
    start = f"{prefix}."
    return {
        name.removeprefix(start): value.to(device) for name, value in state.items() if name.startswith(start)
    }


def load_into(
    network: torch.nn.Module,
    state: dict[str, torch.Tensor],
    file: str,
    architecture: str,
    *,
    assign: bool = False,
) -> None:
    """Fill every parameter of `network` from the file's state, or refuse."""
    try:
        network.load_state_dict(state, assign=assign)
    except RuntimeError as error:
        raise InputError(
            f"{file} does not fit the architecture {architecture}. Check which one it is for."
        ) from error


def pretrained(architecture: str) -> Any:
    """The timm network with its pretrained weights."""
    import timm

    # Built without values, so there is no random start to pay for or to leave behind.
    with torch.device("meta"):
        network = timm.create_model(architecture)
    path = weights_file(architecture)
    try:
        load_into(network, read_state(path), path.name, architecture, assign=True)
    except InputError as error:
        raise WeightsError(
            f"{path} is damaged or does not fit {architecture}; pickles are never opened. {FETCH_AGAIN}"
        ) from error
    return network


def normalised(
    pixels: torch.Tensor, mean: tuple[float, ...] = IMAGENET_MEAN, std: tuple[float, ...] = IMAGENET_STD
) -> torch.Tensor:
    """Batch x height x width x 3 in 0..255 to a network's batch x 3 x height x width."""
    centre, spread = (255 * torch.tensor(values, device=pixels.device) for values in (mean, std))
    return ((pixels - centre) / spread).permute(0, 3, 1, 2)


def input_for(network: torch.nn.Module, pictures: torch.Tensor) -> torch.Tensor:
    precision = next(network.parameters()).dtype
    return normalised(pictures.permute(0, 2, 3, 1)).to(precision, memory_format=torch.channels_last)
