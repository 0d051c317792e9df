import numpy as np
import pytest
import torch

from shiftwatch.core.checks.shift.methods.mmdd import FEATURES, DeepKernel
from shiftwatch.core.networks.device import tensor
from shiftwatch.core.networks.learners import FeatureLearner


def test_the_deep_kernel_is_equation_5():
    rng = np.random.default_rng(0)
    points = tensor(rng.normal(size=(6, 4)))
    kernel = DeepKernel(FeatureLearner(points, FEATURES, rng, hidden=8), np.arange(6))
    with torch.no_grad():
        learned, (a, b), delta = (
            kernel.learner.network(points),
            kernel.log_bandwidths.exp(),
            kernel.delta_logit.sigmoid(),
        )
        g_a, g_b = (
            torch.exp(-((x[0] - x[1]) ** 2).sum() / width) for x, width in ((learned, a), (points, b))
        )
        assert float(kernel(kernel.embed(np.arange(6)))[0, 1]) == pytest.approx(
            float(((1 - delta) * g_a + delta) * g_b), rel=1e-4
        )
