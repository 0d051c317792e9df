import pytest
import torch

from shiftwatch.core.networks.hardware import device_name, fast_precision


@pytest.mark.skipif(torch.cuda.is_available(), reason="There is a GPU.")
def test_it_knows_of_the_cpu_what_torch_does():
    assert device_name() == f"CPU ({torch.backends.cpu.get_cpu_capability()})"
    assert (fast_precision() == "bfloat16") == torch.cpu._is_avx512_bf16_supported()
