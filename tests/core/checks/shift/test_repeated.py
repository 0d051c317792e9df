from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from shiftwatch.core.checks.shift.repeated import look
from shiftwatch.core.checks.shift.settings import Settings, look_settings
from tests.builders import clustered
from tests.core.stats.builders import again, by_class, few_enough


@pytest.mark.parametrize("method", ["auto", "muks"])
@pytest.mark.parametrize("reference_patients", [20, 160])
def test_batches_that_are_numbered_anew_are_each_tested(method, reference_patients):
    settings, alarms = look_settings(Settings(method), 12), []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        reference = by_class(rng, 0, reference_patients)
        batches = [by_class(rng, 0, 20), by_class(rng, 0, 20), by_class(rng, 20, 0)]
        found = [look(reference, batches[:month], settings, rng) for month in (1, 2, 3)]
        assert [each.span for each in found] == [1, 1, 1] and found[2].pvalue <= settings.alpha
        alarms += [each.pvalue <= settings.alpha for each in found[:2]]
    assert few_enough(alarms, settings.alpha)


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


@pytest.mark.parametrize("method", ["auto", "muks"])
def test_a_batch_of_copies_does_not_pass_as_tested(method):
    alarms = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        reference, batch = by_class(rng, 0, 40), by_class(rng, 0, 20, start=100)
        found = look(reference, [batch, reference.take(np.arange(20))], Settings(method), rng)
        alarms.append(found.pvalue <= 0.05)
        assert found.span == (2 if alarms[-1] else 0)  # An alarm can only be the earlier batch's.
    assert few_enough(alarms)


def test_false_alarms_stay_in_the_budget_with_a_reused_reference_and_returning_patients():
    settings, alarms = look_settings(Settings(alpha=0.2, permutations=199), 4), 0
    for year in range(70):
        rng = np.random.default_rng(year)
        people = clustered(rng, 70, 10)
        visit, patient = np.arange(700) % 10 // 2, np.arange(700) // 10
        sets = [
            people.take(np.flatnonzero((visit == v) & np.isin(patient, rng.permutation(70)[:n])))
            for v, n in enumerate((30, 12, 12, 12, 12))
        ]
        alarms += any(
            look(sets[0], sets[1 : month + 1], settings, rng).pvalue <= settings.alpha
            for month in range(1, 5)
        )
    assert alarms <= stats.binom.ppf(0.99, 70, 0.2)


@pytest.mark.parametrize(("method", "move"), [("auto", 0.8), ("muks", 1.0)])
def test_evidence_accumulates_and_dates_the_start(method, move):
    settings, alone, together, spans = look_settings(Settings(method), 12), 0, 0, []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        reference = clustered(rng, 300, scores=1)
        batches = [clustered(rng, 20, name=f"b{n}x", move=move * (n >= 3), scores=1) for n in range(6)]
        alone += look(reference, batches[-1:], settings, rng).pvalue <= settings.alpha
        found = look(reference, batches, settings, rng)
        together += found.pvalue <= settings.alpha
        spans += [found.span] * (found.pvalue <= settings.alpha)
    assert together >= max(alone + 6, 20) and np.median(spans) == 3


def test_a_batch_with_fewer_images_a_patient_raises_no_alarm():
    alarms = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        batches = [clustered(rng, 15, each, name=f"b{each}x") for each in (8, 1)]
        alarms += (
            look(clustered(rng, 60, 8), batches, replace(Settings(), permutations=199), rng).pvalue <= 0.05
        )
    assert alarms <= 6
