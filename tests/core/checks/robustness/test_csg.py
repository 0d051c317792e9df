import numpy as np
import pytest

from shiftwatch.core import InputError, csg
from shiftwatch.core.checks.robustness.csg import csg_between, neighbour_test
from shiftwatch.core.stats import kernels
from tests.builders import clustered


@pytest.mark.parametrize(
    ("name", "split", "expected"),
    [("retina", "test", 2.5810414813), ("retina", "val", 2.6096630217), ("breast", "test", 0.9449874687)],
)
def test_spectral_metrics_values(data, name, split, expected):
    arrays = np.load(data / "medmnist" / f"{name}mnist.npz")
    for images in (arrays[f"{split}_images"], arrays[f"{split}_images"] / 255):
        assert csg(images, arrays[f"{split}_labels"]).score == pytest.approx(expected, abs=1e-6)


def test_two_classes_seeds_and_blocks(monkeypatch):
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(900, 5)) + np.repeat([0, 1], 450)[:, None], np.repeat(["b", "a"], 450)
    found = csg(features, labels)
    assert found.classes == ["a", "b"] and found.score == pytest.approx(
        1 - abs(found.shares[0, 0] - found.shares[1, 0])
    )
    assert csg(features, labels, seed=1).score != found.score
    monkeypatch.setattr(kernels, "_BLOCK", 64)
    assert csg(features, labels).score == found.score


@pytest.mark.parametrize(
    ("features", "labels"),
    [(np.zeros((20, 2)), [0] * 20), (np.zeros((20, 2)), [0, 1]), (np.full((20, 2), np.nan), [0, 1] * 10)],
)
def test_bad_arrays_are_refused(features, labels):
    with pytest.raises(InputError):
        csg(features, labels)


def test_balancing_keeps_a_shift_in_view():
    rng = np.random.default_rng(0)
    sides = clustered(rng, 2000), clustered(rng, 60, name="q", move=2)
    balanced, unequal = (csg_between(*sides, rng, balanced=each, repeats=3).mean() for each in (True, False))
    assert balanced < unequal - 0.15


def test_the_cell_test_holds_its_level_with_look_alike_images():
    alarms = 0
    for seed in range(120):
        rng = np.random.default_rng(seed)
        alarms += neighbour_test(clustered(rng, 20, 6), clustered(rng, 12, 6, name="q"), rng).pvalue <= 0.05
    assert alarms <= 12
