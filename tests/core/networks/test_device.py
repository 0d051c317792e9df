"""A GPU's faults, injected."""

import re
import time
from functools import partial

import pytest
import torch

from shiftwatch.core.networks import device as module
from shiftwatch.core.parallel import in_order


@pytest.fixture
def gpu(monkeypatch):
    """One that torch offers. The test says how its first kernel ends."""
    for name, value in {
        "device_count": 1,
        "is_available": True,
        "get_device_capability": (6, 1),
        "get_device_name": "GTX 1080",
        "get_arch_list": ["sm_75", "sm_90a", "sm_120", "compute_120"],
    }.items():
        monkeypatch.setattr(torch.cuda, name, lambda value=value: value)
    monkeypatch.setattr(module, "why_no_gpu", module.why_no_gpu.__wrapped__)
    return module.device.__wrapped__


@pytest.mark.parametrize(
    ("driver_runs", "reason"),
    [(True, "compute capability 6.1, and torch .* needs 7.5"), (False, "Update the driver")],
)
def test_a_gpu_that_cannot_work_leaves_it_to_the_cpu_and_says_why(gpu, monkeypatch, driver_runs, reason):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error")

    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: driver_runs)
    assert gpu().type == "cpu" and re.search(reason, module.why_no_gpu())


def test_a_gpu_convolves_in_full_precision_and_a_fixed_order(gpu, monkeypatch):
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    with torch.backends.cudnn.flags(enabled=True, deterministic=False, allow_tf32=True):
        assert gpu().type == "cuda"
        assert torch.backends.cudnn.deterministic and not torch.backends.cudnn.allow_tf32


def test_one_batch_at_a_time_has_a_gpu(monkeypatch):
    monkeypatch.setattr(module, "device", lambda: torch.device("cuda"))
    inside = []

    def work(batch):
        inside.append(batch)
        time.sleep(0.01)
        return len(inside), inside.pop()

    assert {count for count, _ in in_order(partial(module.within_memory, work), range(8), threads=8)} == {1}
