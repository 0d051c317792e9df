"""Where networks and statistics run, and at what precision."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
import torch


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_precision() -> torch.dtype:
    """Half precision where the hardware has instructions for it; emulated, it is slower than float32."""
    if device().type == "cuda":
        return torch.float16
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return torch.bfloat16 if native else torch.float32


def full_precision() -> AbstractContextManager[None]:
    """By default a GPU rounds float32 convolutions to ten bits, which moves a model's scores in the third decimal."""
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


def device_name() -> str:
    if device().type == "cuda":
        return torch.cuda.get_device_name()
    return f"CPU ({torch.backends.cpu.get_cpu_capability()})"


def tensor(values: np.ndarray) -> torch.Tensor:
    """A copy on the device; floats become float32."""
    return torch.tensor(values, dtype=torch.float32 if values.dtype.kind == "f" else None, device=device())


def array(values: torch.Tensor) -> np.ndarray:
    return values.detach().cpu().numpy()
