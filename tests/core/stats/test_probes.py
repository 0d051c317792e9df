import numpy as np
import pytest

from shiftwatch.core.networks.arrays import placed
from shiftwatch.core.stats.probes import cross_fitted

pytestmark = pytest.mark.usefixtures("either_library")


@pytest.mark.parametrize("rows", [30, 200])
def test_cross_fitting_is_ridge_regression_on_the_other_folds(rows):
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    x, y, fold = rng.normal(size=(rows, 50)), rng.normal(size=(rows, 1)), np.arange(rows) % 5
    x -= x.mean(0)
    model = Ridge(2, fit_intercept=False).fit(x[fold > 0], y[fold > 0] - y[fold > 0].mean())
    scores = cross_fitted(placed(x), y, np.ones(rows), fold, ridge=2)
    np.testing.assert_allclose(
        scores[fold == 0].ravel(), model.predict(x[fold == 0]).ravel() + y[fold > 0].mean(), atol=1e-3
    )
