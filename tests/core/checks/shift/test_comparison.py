import numpy as np
import pytest
from scipy import stats

from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.checks.shift.comparison import compare, pvalue_of
from shiftwatch.core.checks.shift.result import Verdict
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.stats import pairing
from tests.builders import clustered


def alarm_rate(method, trials, reference, deployment, move=0.0, epochs=3):
    alarms = 0
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        first = clustered(rng, *reference, scores=3)
        second = clustered(rng, *deployment, name="q", move=move, scores=3)
        alarms += (
            pvalue_of(first, second, Settings(method, seed=seed, permutations=199, epochs=epochs)) <= 0.05
        )
    return alarms / trials


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [((20, 10), (20, 10)), ((80, 4), (14, 1))], ids=["10 alike", "4 against 1"])
def test_false_alarms_stay_at_alpha(method, sizes):
    assert alarm_rate(method, 200, *sizes) <= stats.binom.ppf(0.995, 200, 0.05) / 200


@pytest.mark.parametrize("method", METHODS)
def test_a_planted_shift_is_found(method):
    assert alarm_rate(method, 10, (100, 2), (80, 2), move=1.5, epochs=25) >= 0.9


def test_two_patients_against_four_is_too_few():
    rng = np.random.default_rng(0)
    result = compare(clustered(rng, 2, 30), clustered(rng, 4, 30, name="q", move=9), Settings())
    assert result.verdict is Verdict.TOO_FEW and not result.shifted


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_changes_nothing(method):
    rng = np.random.default_rng(0)
    sides = [clustered(rng, 40, 3, scores=2), clustered(rng, 30, 2, name="q", scores=2)]
    shuffled = [side.take(rng.permutation(len(side))) for side in sides]
    assert compare(*sides, Settings(method, epochs=2)) == compare(*shuffled, Settings(method, epochs=2))


def test_large_sets_are_subsampled_and_say_so():
    rng = np.random.default_rng(0)
    result = compare(
        clustered(rng, 5000, 4), clustered(rng, 5000, 4, name="q", move=0.3), Settings(permutations=99)
    )
    assert result.shifted
    assert (result.reference.images, result.reference.tested_images) == (20000, pairing.MOST_TESTED_A_SIDE)
    assert "random subsample" in result.notes[0]
