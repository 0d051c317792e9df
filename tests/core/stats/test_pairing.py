"""Patient IDs that occur in several sets: the same people, or two sets that were each numbered from 1."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from shiftwatch.core.checks.robustness.csg import neighbour_test
from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.checks.shift.comparison import compare, pvalue_of
from shiftwatch.core.checks.shift.repeated import look
from shiftwatch.core.checks.shift.report import banner
from shiftwatch.core.checks.shift.settings import Settings, look_settings
from shiftwatch.core.networks.device import array, tensor
from shiftwatch.core.stats.pairing import pair_up
from shiftwatch.core.stats.permutation import Shuffles
from tests.builders import clustered


def by_class(rng, first, second, start=0):
    """Numbered from `start`, one class before the other."""
    sample = clustered(rng, first + second)
    sample.features[:first, :3] += 4
    return scored(sample, patients=np.array([f"p{start + n}" for n in range(len(sample))], dtype=object))


def again(sample, rng, move=0.0, noise=0.3):
    """New images of the same patients."""
    features = sample.features + noise * rng.normal(size=sample.features.shape).astype(np.float32)
    features[:, 0] += move
    return scored(
        sample, features=features, pictures=np.array([rng.bytes(8).hex() for _ in features], object)
    )


def scored(sample, **changes):
    sample = replace(sample, **changes)
    return replace(sample, outputs=sample.properties.assign(score=sample.features[:, 0])[["score"]])


def few_enough(alarms, alpha=0.05):
    return sum(alarms) <= stats.binom.ppf(0.995, len(alarms), alpha)


@pytest.mark.parametrize("method", [*METHODS, "neighbours"])
@pytest.mark.parametrize("returning", [False, True], ids=["colliding IDs", "one class returns"])
def test_shared_ids_hide_no_shift(method, returning):
    rng = np.random.default_rng(0)
    reference = by_class(rng, 80, 80)
    deployment = again(reference.take(np.arange(40)), rng) if returning else by_class(rng, 40, 0)
    if method == "neighbours":
        assert neighbour_test(reference, deployment, rng) <= 0.01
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


def test_only_an_id_that_is_evidently_one_person_is_left_out_of_a_kernel():
    points = np.array([0, 0.1, 5, 9, 5.2, 9.3])
    kernel = np.exp(-np.abs(points[:, None] - points))
    shuffles = Shuffles(np.repeat(range(3), 2), np.tile([0, 1], 3), 1, np.random.default_rng(0))
    between = array(shuffles.between(tensor(kernel)))
    assert between[0, 1] == between[1, 0] == 0
    assert between[2, 3] == pytest.approx(kernel[2, 3] - kernel.mean())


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
    rng = np.random.default_rng(0)
    reference = again(clustered(rng, 40), rng)
    deployment = again(reference, rng, move=0.2, noise=0.05)
    strangers = replace(deployment, patients=deployment.patients + "x")
    assert pvalue_of(reference, deployment, Settings()) <= 0.01 < pvalue_of(reference, strangers, Settings())


def test_the_verdict_cites_the_patients_who_were_tested():
    rng = np.random.default_rng(0)
    people = clustered(rng, 150)
    result = compare(people.take(np.arange(100)), people.take(np.arange(70, 150)), Settings(alpha=0.001))
    assert "With 50 deployment patients tested" in banner(result).text


def test_a_group_that_does_not_return_is_a_shift():
    rng = np.random.default_rng(0)
    reference = by_class(rng, 25, 225)
    assert pvalue_of(reference, again(reference.take(np.arange(25, 250)), rng), Settings()) <= 0.01


@pytest.mark.parametrize("method", ["auto", "muks"])
@pytest.mark.parametrize("reference_patients", [20, 160])
def test_batches_that_are_numbered_anew_are_each_tested(method, reference_patients):
    rng, settings = np.random.default_rng(0), look_settings(Settings(method), 12)
    reference = by_class(rng, 0, reference_patients)
    batches = [by_class(rng, 0, 20), by_class(rng, 0, 20), by_class(rng, 20, 0)]
    found = [look(reference, batches[:month], settings, rng) for month in (1, 2, 3)]
    assert [(each.pvalue <= settings.alpha, each.span) for each in found] == [
        (False, 1),
        (False, 1),
        (True, 1),
    ]


@pytest.mark.parametrize("method", ["auto", "muks"])
def test_a_look_says_which_earlier_images_it_left_out(method):
    rng = np.random.default_rng(0)
    reference, *batches = (by_class(rng, 0, 20) for _ in range(3))
    assert "leaves out 20 images" in look(reference, batches, Settings(method), rng).notes[0]


def test_evidence_adds_up_over_batches_whose_ids_collide_with_the_reference():
    rng, settings = np.random.default_rng(0), look_settings(Settings(), 12)
    batches = [by_class(rng, 6, 0, start=6 * month) for month in range(6)]
    found = look(by_class(rng, 80, 80), batches, settings, rng)
    assert found.pvalue <= settings.alpha and found.span > 1


@pytest.mark.parametrize("design", ["the same people", "numbered anew", "numbered on"])
def test_recurring_ids_raise_no_alarm_in_a_look(design):
    alarms = []
    for seed in range(50):
        rng = np.random.default_rng(seed)
        people, first = by_class(rng, 0, 12, start=500), rng.binomial(100, 0.5)
        if design == "the same people":
            reference, batches = by_class(rng, 0, 100), [again(people, rng) for _ in range(4)]
        else:
            reference, batches = by_class(rng, first, 100 - first), []
            for month, size in enumerate((40, 15, 15, 15) if design == "numbered anew" else [15] * 4):
                first = rng.binomial(size, 0.5)
                batches.append(by_class(rng, first, size - first, 15 * month * (design == "numbered on")))
        alarms.append(look(reference, batches, Settings(permutations=199), rng).pvalue <= 0.05)
    assert few_enough(alarms)


def test_a_small_newest_batch_stays_whole_beside_large_ones():
    rng = np.random.default_rng(0)
    batches = [clustered(rng, 900, name="a"), clustered(rng, 10, name="b")]
    pair = pair_up(clustered(rng, 50), batches, rng, most_tested=100)
    assert np.bincount(pair.period[pair.tested]).tolist() == [50, 90, 10]


@pytest.mark.parametrize("method", ["auto", "muks"])
def test_a_batch_of_copies_does_not_pass_as_tested(method):
    rng = np.random.default_rng(0)
    reference, batch = by_class(rng, 0, 40), by_class(rng, 0, 20, start=100)
    assert look(reference, [batch, reference.take(np.arange(20))], Settings(method), rng).span == 0
