"""Where torch runs."""

import logging
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache

import numpy as np
import torch

from ..errors import TemporaryError

_gpu_turn = threading.RLock()


@cache
def device() -> torch.device:
    if not torch.cuda.device_count():
        return torch.device("cpu")
    if reason := why_no_gpu():
        logging.getLogger(__name__).warning(reason)
        return torch.device("cpu")
    # Otherwise float32 convolutions are rounded to ten bits, and a seed does not fix what training gives.
    torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic = False, True
    return torch.device("cuda")


@cache
def why_no_gpu() -> str:
    """Empty unless the machine has one that torch cannot use. torch offers a card that is too old for it."""
    if not torch.cuda.device_count():
        return ""
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except RuntimeError:
        return f"The CPU does the work, because {_gpu_fault()}."
    return ""


def _gpu_fault() -> str:
    if not torch.cuda.is_available():
        return f"the GPU's driver does not run CUDA {torch.version.cuda}. Update the driver"
    major, minor = torch.cuda.get_device_capability()
    least = min(int(name.partition("_")[2].rstrip("af")) for name in torch.cuda.get_arch_list()) / 10
    if major + minor / 10 < least:
        return (
            f"the {torch.cuda.get_device_name()} is too old: it has compute capability {major}.{minor}, and torch "
            f"{torch.__version__} needs {least}"
        )
    return f"the {torch.cuda.get_device_name()} failed a trial. Check that it is free, and restart Shiftwatch"


def within_memory(work: Callable[[np.ndarray], np.ndarray], batch: np.ndarray) -> np.ndarray:
    """`work` on the batch, or on as small parts of it as the device has room for.

    One batch at a time has a GPU, while the other threads decode the next ones.
    """
    with _gpu_turn if device().type == "cuda" else nullcontext(), torch.inference_mode():
        try:
            return work(batch)
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                raise TemporaryError(
                    "The GPU has no memory left for even one image. End other work on it, and try again."
                ) from error
        # Outside the handler, whose traceback holds on to the memory.
        return np.concatenate([within_memory(work, half) for half in np.array_split(batch, 2)])


def tensor(values: np.ndarray) -> torch.Tensor:
    """A copy on the device; floats become float32."""
    return torch.tensor(values, dtype=torch.float32 if values.dtype.kind == "f" else None, device=device())
