"""What this machine offers. Without a GPU's driver nothing here imports torch, which takes seconds."""

import ctypes
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__ as cpu_has

_DRIVERS = ("libcuda.so.1", "nvcuda.dll")


@cache
def _has_driver() -> bool:
    for name in _DRIVERS:
        with suppress(OSError):
            return bool(ctypes.CDLL(name))
    return Path("/dev/kfd").exists()  # AMD's, which some builds of torch use under CUDA's name.


def on_gpu() -> bool:
    if not _has_driver():
        return False
    from .device import device

    return device().type == "cuda"


def gpu_notice() -> str:
    """Why a GPU that is there is not used."""
    if not _has_driver():
        return ""
    from .device import why_no_gpu

    return why_no_gpu()


def fast_precision() -> str:
    """Half precision where the hardware has instructions for it; emulated, it is slower than float32."""
    return "float16" if on_gpu() else "bfloat16" if cpu_has.get("AVX512BF16") else "float32"


def device_name() -> str:
    """For a CPU, with the instructions that torch uses on it, which change the last digits."""
    if cpu_has.get("X86_V3") and not on_gpu() and "ATEN_CPU_CAPABILITY" not in os.environ:
        return "CPU (AVX512)" if cpu_has["X86_V4"] else "CPU (AVX2)"
    import torch

    return torch.cuda.get_device_name() if on_gpu() else f"CPU ({torch.backends.cpu.get_cpu_capability()})"
