import numpy as np
import pytest

from shiftwatch.core.checks.robustness.coordinates import Coordinates
from shiftwatch.core.stats.kernels import nearest


@pytest.mark.usefixtures("either_library")
def test_they_keep_every_neighbour_in_fewer_columns_copies_included():
    first, second, third = np.random.default_rng(0).integers(256, size=(3, 40, 900), dtype=np.uint8)
    for other in (third, second):
        found = np.concatenate(Coordinates(first, second).beside(other))
        whole = np.concatenate([first, second, other])
        assert found.shape == (120, 120)
        np.testing.assert_array_equal(
            nearest(found[80:], found[:80], 5)[1], nearest(whole[80:], whole[:80], 5)[1]
        )
