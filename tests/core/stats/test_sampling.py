import numpy as np
import pytest

from shiftwatch.core.stats.sampling import chances, drawn

SHARES = np.append(np.linspace(1, 6, 58), [90, 200])


def test_chances_follow_the_shares_and_never_pass_one():
    assert chances(np.array([1, 1, 2, 16]), 2).tolist() == [0.25, 0.25, 0.5, 1]
    assert chances(SHARES, 60).tolist() == [1] * 60


@pytest.mark.parametrize("rounds", [[20], [8, 12], [30, 30]])
def test_each_case_is_drawn_as_often_as_its_chance_says(rounds):
    times = np.zeros(60)
    for seed in range(1500):
        rows, rng = np.arange(0), np.random.default_rng(seed)
        for size in rounds:
            rows = np.append(rows, drawn(SHARES, np.arange(60), rows, size, rng))
        assert len(set(rows)) == len(rows) == sum(rounds)
        times[rows] += 1
    assert times / 1500 == pytest.approx(chances(SHARES, sum(rounds)), abs=0.045)
