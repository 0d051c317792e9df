from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from shiftwatch.core import InputError
from shiftwatch.core.checks.shift.catalogue import METHODS
from shiftwatch.core.checks.shift.comparison import compare, pvalue_of
from shiftwatch.core.checks.shift.methods.mmdd import FEATURES, DeepKernel
from shiftwatch.core.checks.shift.result import Verdict
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.networks.device import tensor
from shiftwatch.core.networks.learners import FeatureLearner
from shiftwatch.core.stats import pairing
from shiftwatch.core.stats.kernels import Spread
from shiftwatch.core.stats.probes import cross_fitted
from shiftwatch.core.stats.sample import Faults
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


def test_probes_add_power_and_need_only_the_reference():
    found = {True: 0, False: 0}
    for seed in range(40):
        rng = np.random.default_rng(seed)
        reference = clustered(rng, 400, width=100)
        deployment = replace(clustered(rng, 30, name="q", move=0.9, width=100), attributes=pd.DataFrame())
        for known in found:
            side = reference if known else replace(reference, attributes=pd.DataFrame())
            found[known] += pvalue_of(side, deployment, Settings(seed=seed, permutations=199)) <= 0.05
    assert found[True] >= found[False] + 8


@pytest.mark.parametrize("rows", [30, 200])
def test_whitened_products_are_those_of_the_floored_covariance(rows):
    rng = np.random.default_rng(0)
    x, directions = rng.normal(size=(rows, 50)) + 3, rng.normal(size=(4, 50))
    centred, spread = x - x.mean(0), Spread(tensor(x))
    weighted = centred @ np.linalg.inv(np.cov(x.T, bias=True) + 0.1 * np.eye(50))
    np.testing.assert_allclose(spread.whitened_products(0.1).cpu(), weighted @ centred.T, atol=5e-3)
    np.testing.assert_allclose(
        spread.whitened_products(0.1, tensor(directions)).cpu(), weighted @ directions.T, atol=5e-3
    )


def test_a_fault_is_found_along_its_direction_and_its_teachers_raise_no_alarm():
    def alarms(move, teach):
        found = []
        for seed in range(60):
            rng = np.random.default_rng(seed)
            reference, deployment = (
                replace(clustered(rng, 12, 3, width=200, **own), attributes=pd.DataFrame())
                for own in ({}, {"name": "q", "move": move})
            )
            # As with a real fault, the change depends on the image that it was tried on.
            changes = (5 * np.eye(200)[0] - 0.5 * reference.features[:24:3])[:, None].astype(np.float32)
            faults = Faults(reference.patients[:24:3], changes) if teach else None
            result = compare(
                replace(reference, faults=faults), deployment, Settings(seed=seed, permutations=199)
            )
            found.append(result.shifted)
        return sum(found)

    assert alarms(0, True) <= 8
    assert alarms(2, True) >= alarms(2, False) + 10


@pytest.mark.parametrize("rows", [30, 200])
def test_cross_fitting_is_ridge_regression_on_the_other_folds(rows):
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    x, y, fold = rng.normal(size=(rows, 50)), rng.normal(size=(rows, 1)), np.arange(rows) % 5
    x -= x.mean(0)
    model = Ridge(2, fit_intercept=False).fit(x[fold > 0], y[fold > 0] - y[fold > 0].mean())
    scores = cross_fitted(tensor(x), tensor(y), np.ones(rows), fold, ridge=2).cpu().numpy()
    np.testing.assert_allclose(
        scores[fold == 0].ravel(), model.predict(x[fold == 0]).ravel() + y[fold > 0].mean(), atol=1e-3
    )


def test_the_deep_kernel_is_equation_5():
    rng = np.random.default_rng(0)
    points = tensor(rng.normal(size=(6, 4)))
    kernel = DeepKernel(FeatureLearner(points, FEATURES, rng, hidden=8), np.arange(6))
    with torch.no_grad():
        learned, (a, b), delta = (
            kernel.learner.network(points),
            kernel.log_bandwidths.exp(),
            kernel.delta_logit.sigmoid(),
        )
        g_a, g_b = (
            torch.exp(-((x[0] - x[1]) ** 2).sum() / width) for x, width in ((learned, a), (points, b))
        )
        assert float(kernel(kernel.embed(np.arange(6)))[0, 1]) == pytest.approx(
            float(((1 - delta) * g_a + delta) * g_b), rel=1e-4
        )


def test_identical_scores_give_distance_zero_and_p_one():
    rng = np.random.default_rng(0)
    sides = [clustered(rng, 130), clustered(rng, 31, name="q")]
    result = compare(
        *(replace(s, outputs=pd.DataFrame({"score": np.ones(len(s))})) for s in sides), Settings("muks")
    )
    assert (result.statistic, result.pvalue) == (0, 1)


def test_muks_corrects_for_classes_but_not_for_a_complement():
    rng = np.random.default_rng(0)
    sides = [clustered(rng, 60, scores=3), clustered(rng, 60, name="q", move=3, scores=3)]
    assert compare(*sides, Settings("muks")).pvalue == pytest.approx(0.003)
    two = [
        replace(s, outputs=pd.DataFrame({"a": s.outputs.score_0, "b": 1 - s.outputs.score_0})) for s in sides
    ]
    assert compare(*two, Settings("muks")).pvalue == 0.001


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


def test_the_effect_size_is_the_best_classifiers_auc():
    rng = np.random.default_rng(0)
    result = compare(clustered(rng, 1500), clustered(rng, 700, name="q", move=1), Settings(permutations=19))
    assert result.effect_size == pytest.approx(stats.norm.cdf(1 / np.sqrt(2 * 1.36)), abs=0.03)


@pytest.mark.parametrize(
    "options", [{"method": "x"}, {"alpha": 5}, {"alpha": 0}, {"permutations": 5}, {"network": "resnet18"}]
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(InputError):
        Settings(**options)
