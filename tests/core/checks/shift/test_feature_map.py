import numpy as np
import pytest
from scipy import stats

from shiftwatch.core.checks.shift.comparison import compare
from shiftwatch.core.checks.shift.settings import Settings
from tests.builders import clustered


def test_the_effect_size_is_the_best_classifiers_auc():
    rng = np.random.default_rng(0)
    result = compare(clustered(rng, 1500), clustered(rng, 700, name="q", move=1), Settings(permutations=19))
    assert result.effect_size == pytest.approx(stats.norm.cdf(1 / np.sqrt(2 * 1.36)), abs=0.03)
