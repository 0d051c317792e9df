import numpy as np
import pytest
from scipy import special, stats

from shiftwatch.core.stats.shares import log_odds_ratio, share_z


@pytest.mark.parametrize(
    "table", [(100, 250, 300, 1500), (3, 5, 7, 1500), (2, 25, 0, 150), (20, 25, 30, 150)]
)
def test_the_tail_is_near_that_of_fishers_exact_test(table):
    hits, size, earlier, earlier_size = table
    exact = stats.fisher_exact([[hits, size - hits], [earlier, earlier_size - earlier]], "greater").pvalue
    z = share_z(*map(np.array, (hits / size, size, earlier / earlier_size, earlier_size)))
    assert 0.5 < special.ndtr(-z) / exact < 4


def test_an_odds_ratio_by_hand():
    ratio, error = log_odds_ratio(*map(np.array, (0.3, 10, 0.1, 10)))
    assert (np.exp(ratio), error**2) == pytest.approx(
        (3.5 * 9.5 / 7.5 / 1.5, 1 / 3.5 + 1 / 7.5 + 1 / 1.5 + 1 / 9.5)
    )
