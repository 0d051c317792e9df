import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import InputError, open_images, shift_test
from shiftwatch.core.checks.shift.comparison import compare, pvalue_of
from shiftwatch.core.checks.shift.effort import with_effort
from shiftwatch.core.checks.shift.explanation.explain import explain
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.networks.weight_files import weights_file
from shiftwatch.core.stats.sample import Sample
from tests.builders import folder_of, shiftwatch
from tests.conftest import run_statistics_in_torch

SETTINGS = Settings(effort="thorough", permutations=99)


def sides(seed, share=0.2):
    """Patients with two alike images. Only the strong features show a subgroup, a fifth of the reference."""
    rng = np.random.default_rng(seed)

    def side(name, patients, share):
        own = rng.normal(size=(patients, 60)) + 6 * (rng.random((patients, 1)) < share) * (np.arange(60) < 9)
        quick, strong = np.hsplit(
            (own.repeat(2, axis=0) + 0.3 * rng.normal(size=(2 * patients, 60)))[:, ::-1], 2
        )
        names = np.array([f"{name} {row}" for row in range(2 * patients)], object)
        return Sample(
            names[::2].repeat(2),
            names,
            quick,
            pd.DataFrame({"noise": rng.random(len(names))}),
            strong_features=strong,
        )

    return side("a", 60, 0.2), side("b", 20, share)


def test_it_keeps_its_false_alarms_and_finds_what_only_the_strong_encoder_shows():
    def rate(trials, share, **without):
        pairs = ([replace(each, **without) for each in sides(seed, share)] for seed in range(trials))
        return np.mean([pvalue_of(*pair, SETTINGS) <= 0.05 for pair in pairs])

    assert 0.02 < rate(200, 0.2) < 0.085
    assert rate(20, 0.9) > 0.8 and rate(20, 0.9, strong_features=None) < 0.25


def test_numpy_and_torch_agree(monkeypatch):
    def result():
        return compare(*sides(0, 0.6), SETTINGS, explain=lambda *given: explain(*given, None))

    first = result()
    run_statistics_in_torch(monkeypatch)
    second = result()
    assert (first.pvalue, first.effect_size) == pytest.approx((second.pvalue, second.effect_size), abs=1e-3)
    np.testing.assert_allclose(first.null_distribution, second.null_distribution, atol=0.02)


def test_the_result_names_its_effort_and_both_encoders(tmp_path):
    sets = [open_images(folder_of(tmp_path / f"{seed}", 6, seed=seed)) for seed in range(2)]
    quick, thorough = (shift_test(*sets, effort=effort) for effort in ("quick", "thorough"))
    assert (quick.settings.effort, thorough.settings.effort) == ("quick", "thorough")
    assert "Strong encoder" not in quick.versions and "dinov2" in thorough.versions["Strong encoder"]
    assert {part.name for part in thorough.evidence} > {part.name for part in quick.evidence}
    for options, message in (
        ({"effort": "best"}, "quick or thorough"),
        ({"method": "c2st"}, "Only the automatic"),
    ):
        with pytest.raises(InputError, match=re.escape(message)):
            shift_test(*sets, **{"effort": "thorough"} | options)


def test_thorough_is_the_default_for_plans_and_on_a_gpu_unless_the_site_lacks_its_weights(monkeypatch):
    def default(gpu, method="auto", **options):
        monkeypatch.setattr("shiftwatch.core.checks.shift.effort.on_gpu", lambda: gpu)
        return with_effort(Settings(method, effort=None), **options).effort

    assert [default(False), default(True), default(False, for_plan=True)] == ["quick", "thorough", "thorough"]
    assert default(True, "muks") == "quick"
    monkeypatch.setenv("SHIFTWATCH_WEIGHTS", str(weights_file("resnet18")))
    assert default(True) == default(False, for_plan=True) == "quick"


def test_a_batch_waits_for_weights_that_are_missing_or_damaged(tmp_path, monkeypatch):
    folders = [
        folder_of(tmp_path / f"{level}", 12, seed=level, level=level, date="2025-01-09")
        for level in (60, 190)
    ]
    device = [f"--{name}=x" for name in ("manufacturer", "device", "model-version", "identifier", "purpose")]
    assert shiftwatch("plan", "Plan", folders[0], *device, "--json")[0]["effort"] == "thorough"
    (weights := tmp_path / "weights").mkdir()
    (weights / "resnet18.a1_in1k.safetensors").symlink_to(weights_file("resnet18"))
    with monkeypatch.context() as patch:
        patch.setenv("SHIFTWATCH_WEIGHTS", str(weights))
        assert (
            "does not exist"
            in shiftwatch("plan", "New", folders[0], *device, "--effort=thorough", status=2).stderr
        )
        assert "does not exist" in shiftwatch("monitor", "Plan", folders[1], status=2).stderr
        (weights / "vit_small_patch14_dinov2.lvd142m.safetensors").write_bytes(b"cut short")
        assert "is damaged" in shiftwatch("monitor", "Plan", folders[1], status=2).stderr
    assert (
        "The images changed" in shiftwatch("monitor", "Plan", folders[1], "--fail-on-shift", status=3).stdout
    )
