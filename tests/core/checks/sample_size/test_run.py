import numpy as np
import pytest

from shiftwatch.core import InputError, open_images
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.sample_size.report import banner
from shiftwatch.core.checks.sample_size.result import (
    PlannedShift,
    SampleSizeOptions,
)
from shiftwatch.core.checks.sample_size.run import _strengths, plan_sizes
from shiftwatch.core.checks.shift.settings import Settings
from tests.builders import folder_of, pdf_text, shiftwatch, table_set


def test_a_factor_multiplies_the_odds():
    shares = _strengths(PlannedShift({"sex": ["F"]}, factors=[1, 5]), None, 0.2)
    assert list(shares.values()) == pytest.approx([0.2, 5 / 9])


def test_exactly_one_kind_of_shift_is_planned_for():
    images = table_set(sex=["F", "M"] * 10)
    for shift, other in ((PlannedShift(), None), (PlannedShift({"sex": ["F"]}), images)):
        with pytest.raises(InputError, match="one kind of shift"):
            plan_sizes(images, SampleSizeOptions(shift), other)


def test_all_four_tests_on_a_clear_shift(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 80, score=np.linspace(0, 0.5, 80)))
    other = open_images(folder_of(tmp_path / "b", 40, level=200, seed=1, score=0.9))
    tests = [Settings(method, epochs=3) for method in ("auto", "c2st", "mmdd", "muks")]
    options = SampleSizeOptions(PlannedShift(), tests, sizes=[8], training_sizes=[10], repeats=10)
    result = plan_sizes(reference, options, other)
    assert [(curve.test, curve.needed) for curve in result.curves] == [
        ("Automatic", 8),
        ("C2ST", 18),
        ("MMDD", 18),
        ("MUKS", 8),
    ]
    assert max(rate.rate for rate in result.false_alarms.values()) <= 0.3
    assert banner(result).headline == "A batch needs at most 8 patients"


def test_a_plan_names_no_patient(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 20, who=[f"Name{n}" for n in range(20)]))
    with pytest.raises(InputError, match="could point at a patient"):
        plan_sizes(reference, SampleSizeOptions(PlannedShift({"who": ["Name3"]}), repeats=10))
    other = open_images(folder_of(tmp_path / "Jo Marker", 1, each=6, seed=1))
    assert list(_strengths(PlannedShift(), other, 0)) == ["100% of patients with images from A small set"]


def test_a_faint_shift_says_that_the_reference_is_too_small(tmp_path):
    shift = PlannedShift(corruption=Corruption("gamma", (1,)))
    result = plan_sizes(open_images(folder_of(tmp_path / "a", 30)), SampleSizeOptions(shift, repeats=10))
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
