import numpy as np
import pytest

from shiftwatch.core.checks.triage.report import density


def test_the_density_is_dense_where_the_dirichlet_is():
    sure, unsure = (density(logits, list("abcd")).series[2] for logits in ([6, 2, 1, 1], [4, 4, 3.3, 3.3]))
    assert np.mean(sure.y) > 0.75 and np.mean(unsure.y) == pytest.approx(0.29, abs=0.03)
