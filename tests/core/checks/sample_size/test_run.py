import numpy as np
import pytest

from shiftwatch.core import InputError, open_images
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.sample_size.detection import size_for
from shiftwatch.core.checks.sample_size.draws import OutOfPatientsError, Population
from shiftwatch.core.checks.sample_size.report import banner
from shiftwatch.core.checks.sample_size.result import Curve, PlannedShift, PowerResult, Rate
from shiftwatch.core.checks.sample_size.run import plan_sizes
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.verdicts import Level
from tests.builders import folder_of, pdf_text, shiftwatch


def test_draws_use_disjoint_patients_once_and_reach_the_share():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(400), rng.integers(1, 6, 400))
    population, shares = Population(patients, np.ones(len(patients), bool), patients % 4 == 0, 0.6), []
    for _ in range(100):
        first, second = population.draw(100, 40, rng)
        assert len(set(patients[np.r_[first, second]])) == 140
        shares.append([population.affected[rows].mean() for rows in (first, second)])
    assert np.mean(shares, axis=0) == pytest.approx([0.25, 0.6], abs=0.025)
    with pytest.raises(OutOfPatientsError):
        population.draw(100, 250, rng)


def test_a_factor_multiplies_the_odds():
    assert list(PlannedShift({"sex": ["F"]}, factors=[1, 5]).strengths(0.2).values()) == pytest.approx(
        [0.2, 5 / 9]
    )
    with pytest.raises(InputError, match="one kind of shift"):
        PlannedShift()


def test_the_needed_size_is_interpolated_and_never_extrapolated():
    assert size_for(0.8, [10, 40, 160], [0.2, 0.7, 0.9]) == 80
    assert size_for(0.8, [10, 40], [0.2, 0.7]) is None


def test_all_four_tests_on_a_clear_shift(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 80, score=np.linspace(0, 0.5, 80)))
    other = open_images(folder_of(tmp_path / "b", 40, level=200, seed=1, score=0.9))
    tests = [Settings(method, epochs=3) for method in ("auto", "c2st", "mmdd", "muks")]
    result = plan_sizes(
        reference, PlannedShift(other=other), tests, sizes=[8], training_sizes=[10], repeats=10
    )
    assert [(curve.test, curve.needed) for curve in result.curves] == [
        ("Automatic", 8),
        ("C2ST", 18),
        ("MMDD", 18),
        ("MUKS", 8),
    ]
    assert max(rate.rate for rate in result.false_alarms.values()) <= 0.3
    assert banner(result).headline == "A batch needs at most 8 patients"


def test_the_headline_covers_every_shift_by_its_best_test():
    def verdict(*sizes):
        curves = [
            Curve(test, f"factor {factor}", [Rate(5, 0, 0.3, 0.2, 0.4)], [], size and size + handicap)
            for test, handicap in (("C2ST", 20), ("Automatic", 0))
            for factor, size in zip((5, 10, 100), sizes, strict=True)
        ]
        return banner(PowerResult(curves, {}, 100, 60, 0.05, 0))

    found = verdict(90, 40, 12)
    assert found.headline == "A batch needs 12 to 90 patients, depending on the shift"
    assert "Factor 10: about 40 patients" in found.text and "C2ST" not in found.text
    found = verdict(None, 40, 12)
    assert found.level is Level.UNKNOWN and found.headline.startswith("1 of 3 shifts takes larger batches")
    assert "Factor 100: about 12 patients" in found.text


def test_a_plan_names_no_patient(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 20, who=[f"Name{n}" for n in range(20)]))
    with pytest.raises(InputError, match="could point at a patient"):
        plan_sizes(reference, PlannedShift({"who": ["Name3"]}), repeats=10)
    other = open_images(folder_of(tmp_path / "Jo Marker", 1, each=6, seed=1))
    assert list(PlannedShift(other=other).strengths(0)) == ["100% of patients with images from A small set"]


def test_a_faint_shift_says_that_the_reference_is_too_small(tmp_path):
    shift = PlannedShift(corruption=Corruption("gamma", (1,)))
    result = plan_sizes(open_images(folder_of(tmp_path / "a", 30)), shift, repeats=10)
    assert banner(result).headline == "This shift takes larger batches than could be simulated"
    assert [rate.patients for rate in result.curves[0].by_test_size] == [5, 10]


def test_networks_and_resolutions_are_compared_from_the_command_line(tmp_path):
    comparing = (
        "--method",
        "c2st",
        "--network",
        "shallow",
        "--resolution",
        32,
        "--resolution",
        48,
        "--epochs",
        1,
    )
    small = ("--size", 6, "--training-size", 6, "--repeats", 10, "--pdf", tmp_path / "a.pdf", "--json")
    found = shiftwatch("power", folder_of(tmp_path / "a", 30), "--corruption", "gamma=3", *comparing, *small)
    assert [curve["test"] for curve in found["curves"]] == [
        f"C2ST, Shallow network at {size}" for size in (32, 48)
    ]
    assert "Detection by training size" in pdf_text(tmp_path / "a.pdf")
