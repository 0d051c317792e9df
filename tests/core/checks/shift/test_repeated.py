from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from shiftwatch.core import InputError, open_images, watch
from shiftwatch.core.checks.shift.repeated import look
from shiftwatch.core.checks.shift.settings import Settings, look_settings
from shiftwatch.core.stats.permutation import Shuffles
from tests.builders import clustered, folder_of


def test_shuffles_keep_each_sets_size_and_swap_a_pair_only_with_itself():
    patient, period = np.r_[np.repeat(range(12), 2), 12, 12, 13], np.r_[[0, 2] * 12, 0, 2, 1]
    periods = Shuffles(patient, period, 500, np.random.default_rng(0), np.arange(14) < 12).periods
    assert (np.sort(periods, axis=1) == np.sort(period)).all()
    assert (periods[:, 0] != periods[:, 1]).all() and len({tuple(row) for row in periods[:, -3:]}) == 6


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


def test_a_past_verdict_never_changes(tmp_path):
    reference = open_images(folder_of(tmp_path / "r", 30))
    batches = [
        open_images(folder_of(tmp_path / str(n), 10, seed=10 + n, level=128 + 60 * (n > 2)))
        for n in range(1, 5)
    ]
    whole = watch(reference, batches)
    assert whole.alarm.tolist() == [False, False, True, True] and whole.likely_start[3] == 3
    assert watch(reference, batches[:3]).equals(whole[:3])
    with pytest.raises(InputError, match="horizon"):
        watch(reference, batches, horizon=0)
