import numpy as np
import pytest

from shiftwatch.core.networks.arrays import array, placed
from shiftwatch.core.stats.kernels import Spread

pytestmark = pytest.mark.usefixtures("either_library")


@pytest.mark.parametrize("rows", [30, 200])
def test_whitened_products_are_those_of_the_floored_covariance(rows):
    rng = np.random.default_rng(0)
    x, directions = rng.normal(size=(rows, 50)) + 3, rng.normal(size=(4, 50))
    centred, spread = x - x.mean(0), Spread(placed(x))
    weighted = centred @ np.linalg.inv(np.cov(x.T, bias=True) + 0.1 * np.eye(50))
    np.testing.assert_allclose(array(spread.whitened_products(0.1)), weighted @ centred.T, atol=5e-3)
    np.testing.assert_allclose(
        array(spread.whitened_products(0.1, placed(directions))), weighted @ directions.T, atol=5e-3
    )
