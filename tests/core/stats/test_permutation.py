import numpy as np
import pytest
from scipy import stats

from shiftwatch.core.networks.arrays import array, placed
from shiftwatch.core.stats.permutation import Permutations, Shuffles, TooFewPatientsError, pvalue

pytestmark = pytest.mark.usefixtures("either_library")


def engine(patient, deployed, count=4999, alpha=0.05, paired=None):
    return Permutations(
        Shuffles(np.asarray(patient), np.asarray(deployed), count, np.random.default_rng(0), paired), alpha
    )


def test_only_an_id_that_is_evidently_one_person_is_left_out_of_a_kernel():
    points = np.array([0, 0.1, 5, 9, 5.2, 9.3])
    kernel = np.exp(-np.abs(points[:, None] - points))
    shuffles = Shuffles(np.repeat(range(3), 2), np.tile([0, 1], 3), 1, np.random.default_rng(0))
    between = array(shuffles.between(placed(kernel)))
    assert between[0, 1] == between[1, 0] == 0
    assert between[2, 3] == pytest.approx(kernel[2, 3] - kernel.mean())


def test_ties_count_and_p_is_never_zero():
    assert pvalue(np.array([3.0, 1, 2, 3, 4])) == 3 / 5
    assert pvalue(np.array([9.0, 1, 2, 3])) == 1 / 4
    assert pvalue(np.zeros(100)) == 1


def test_mean_difference_agrees_with_scipys_exact_test():
    values = np.random.default_rng(1).normal(size=14) + np.repeat([0, 0.9], 7)
    exact = stats.permutation_test(
        (values[7:], values[:7]), lambda a, b: a.mean() - b.mean(), alternative="greater", n_resamples=np.inf
    )
    statistics = engine(range(14), np.arange(14) >= 7).mean_difference(placed(values[:, None]))
    assert pvalue(statistics[:, 0]) == pytest.approx(exact.pvalue, abs=0.015)


def test_patients_in_both_sets_make_scipys_paired_test():
    rng = np.random.default_rng(2)
    before = rng.normal(0, 10, 12)
    after = before + rng.normal(0.4, 1, 12)
    exact = stats.permutation_test(
        (after - before,), np.mean, permutation_type="samples", alternative="greater", n_resamples=np.inf
    )
    statistics = engine([*range(12)] * 2, np.arange(24) >= 12, paired=np.ones(12, bool)).mean_difference(
        placed(np.r_[before, after][:, None])
    )
    assert pvalue(statistics[:, 0]) == pytest.approx(exact.pvalue, abs=0.02)


def test_ks_agrees_with_scipy():
    values = np.random.default_rng(3).normal(size=70) + 0.4 * (np.arange(70) >= 40)
    exact = stats.ks_2samp(values[:40], values[40:], method="exact")
    distances = engine(range(70), np.arange(70) >= 40).ks_distance(values)
    assert distances[0] == pytest.approx(exact.statistic)
    assert pvalue(distances) == pytest.approx(exact.pvalue, abs=0.02)


def test_mmd_is_the_mean_over_pairs_of_different_patients():
    rng = np.random.default_rng(4)
    patient = np.repeat(np.arange(12), rng.integers(1, 4, 12))
    points = rng.normal(size=(len(patient), 3))
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(-1) / 4)

    def average(first, second):
        return np.mean(
            [kernel[np.ix_(patient == a, patient == b)].mean() for a in first for b in second if a != b]
        )

    left, right = range(7), range(7, 12)
    expected = average(left, left) + average(right, right) - 2 * average(left, right)
    permutations = engine(patient, patient >= 7, 9)
    assert permutations.mmd(permutations.shuffles.between(placed(kernel)))[0] == pytest.approx(
        expected, abs=1e-6
    )


def test_sets_between_the_two_sides_take_no_part():
    points, period = np.random.default_rng(7).normal(size=(24, 3)), np.repeat([0, 1, 2], [10, 6, 8])
    three = Permutations(Shuffles(np.arange(24), period, 9, np.random.default_rng(0)), 0.05, start=2, end=1)
    two, outer = engine(range(18), np.arange(18) >= 10, 9), points[period != 1]
    assert three.mmd(three.shuffles.between(placed(points @ points.T)))[0] == pytest.approx(
        two.mmd(two.shuffles.between(placed(outer @ outer.T)))[0], abs=1e-5
    )
    gap = (points[period == 2].mean(0) - points[period == 0].mean(0)) / points.std(0, ddof=1)
    np.testing.assert_allclose(three.mean_difference(placed(points))[0], gap / np.sqrt(1 / 8 + 1 / 10), 1e-4)


def test_products_in_strips_equal_whole_ones():
    graph = np.random.default_rng(6).dirichlet(np.full(700, 0.01), 700)
    permutations = engine(range(700), np.arange(700) >= 300, 5)
    expected = [
        [graph[np.ix_(side, deployed)].sum(1).mean() for side in (~deployed, deployed)]
        for deployed in permutations.shuffles.periods == 1
    ]
    np.testing.assert_allclose(permutations.neighbour_shares(placed(graph)), expected, atol=1e-6)


def test_copies_of_an_image_add_no_evidence():
    values = np.arange(12.0)[:, None]
    once = engine(range(12), np.arange(12) % 2 == 1, 99).mean_difference(placed(values))
    patient = np.repeat(np.arange(12), 5)
    often = engine(patient, patient % 2 == 1, 99).mean_difference(placed(values[patient]))
    np.testing.assert_allclose(once, often, atol=1e-6)


@pytest.mark.parametrize(("first", "second", "alpha"), [(2, 4, 0.05), (200, 4, 0.05), (5, 5, 0.001)])
def test_too_few_patients(first, second, alpha):
    with pytest.raises(TooFewPatientsError):
        engine(range(first + second), np.arange(first + second) >= first, alpha=alpha)


def test_shuffles_keep_each_sets_size_and_swap_a_pair_only_with_itself():
    patient, period = np.r_[np.repeat(range(12), 2), 12, 12, 13], np.r_[[0, 2] * 12, 0, 2, 1]
    periods = Shuffles(patient, period, 500, np.random.default_rng(0), np.arange(14) < 12).periods
    assert (np.sort(periods, axis=1) == np.sort(period)).all()
    assert (periods[:, 0] != periods[:, 1]).all() and len({tuple(row) for row in periods[:, -3:]}) == 6
