"""Patient IDs that occur in several sets: the same people, or two sets that were each numbered from 1."""

from dataclasses import replace

import numpy as np
import pytest

from shiftwatch.core.checks.robustness.csg import neighbour_test
from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.checks.shift.comparison import compare, pvalue_of
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.stats.pairing import pair_up
from tests.builders import clustered
from tests.core.stats.builders import again, by_class, few_enough


@pytest.mark.parametrize("method", [*METHODS, "neighbours"])
@pytest.mark.parametrize("returning", [False, True], ids=["colliding IDs", "one class returns"])
def test_shared_ids_hide_no_shift(method, returning):
    rng = np.random.default_rng(0)
    reference = by_class(rng, 80, 80)
    deployment = again(reference.take(np.arange(40)), rng) if returning else by_class(rng, 40, 0)
    if method == "neighbours":
        assert neighbour_test(reference, deployment, rng).pvalue <= 0.01
    else:
        assert pvalue_of(reference, deployment, Settings(method)) <= 0.01


@pytest.mark.parametrize("sizes", [(5, 5), (8, 6), (6, 60), (30, 30)])
def test_no_set_is_emptied_by_shared_ids(sizes):
    rng = np.random.default_rng(0)
    reference, deployment = by_class(rng, 0, sizes[0]), by_class(rng, sizes[1], 0)
    shared, own = (
        compare(reference, replace(deployment, patients=deployment.patients + mark), Settings("muks"))
        for mark in ("", "x")
    )
    assert (shared.reference.tested_patients, shared.deployment.tested_patients) == sizes
    assert shared.pvalue == pytest.approx(own.pvalue, abs=0.03)


@pytest.mark.parametrize("patients", [50, 100])
def test_two_sets_that_are_numbered_by_class_raise_no_alarm(patients):
    alarms = []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        first, second = rng.binomial([100, patients], 0.5)
        sides = by_class(rng, first, 100 - first), by_class(rng, second, patients - second)
        alarms.append(pvalue_of(*sides, Settings(seed=seed, permutations=199)) <= 0.05)
    assert few_enough(alarms)


@pytest.mark.parametrize(("returning", "noise"), [(20, 0.3), (60, 0.3), (60, 1)])
def test_the_same_patients_raise_no_alarm(returning, noise):
    alarms = []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        people = clustered(rng, 60)
        sides = again(people, rng, noise=noise), again(people.take(np.arange(returning)), rng, noise=noise)
        alarms.append(pvalue_of(*sides, Settings(seed=seed, permutations=199)) <= 0.05)
    assert few_enough(alarms)


def test_the_same_patients_are_compared_with_themselves():
    found = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        reference = again(clustered(rng, 40), rng)
        deployment = again(reference, rng, move=0.2, noise=0.05)
        strangers = replace(deployment, patients=deployment.patients + "x")
        found.append([pvalue_of(reference, side, Settings()) <= 0.01 for side in (deployment, strangers)])
    as_themselves, as_strangers = zip(*found, strict=True)
    assert all(as_themselves) and few_enough(as_strangers, 0.01)


def test_a_group_that_does_not_return_is_a_shift():
    rng = np.random.default_rng(0)
    reference = by_class(rng, 25, 225)
    assert pvalue_of(reference, again(reference.take(np.arange(25, 250)), rng), Settings()) <= 0.01


def test_a_small_newest_batch_stays_whole_beside_large_ones():
    rng = np.random.default_rng(0)
    batches = [clustered(rng, 900, name="a"), clustered(rng, 10, name="b")]
    pair = pair_up(clustered(rng, 50), batches, rng, most_tested=100)
    assert np.bincount(pair.period[pair.tested]).tolist() == [50, 90, 10]
