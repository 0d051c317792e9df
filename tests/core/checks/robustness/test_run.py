import pandas as pd
import pytest

from shiftwatch.core import InputError
from shiftwatch.core.checks.robustness.result import RobustnessOptions
from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.run import Request
from shiftwatch.core.store.runs import list_runs
from tests.builders import folder_of, pdf_text, shiftwatch


def test_the_command_prints_exports_and_records(data, tmp_path):
    sets = [data / "medmnist" / f"{name}mnist.npz" for name in ("retina", "breast")]
    outputs = ("--csv", tmp_path / "a.csv", "--pdf", tmp_path / "a.pdf", "--json")
    found = shiftwatch("csg", *sets, "--one-per-patient", "--corruption", "blur=5", "--cleanlab", *outputs)
    assert [len(panel["cells"]) for panel in found["panels"]] == [10, 4] and len(
        pd.read_csv(tmp_path / "a.csv")
    ) == 14
    assert "Correlation with CSG" in pdf_text(tmp_path / "a.pdf")
    assert "Strong shift" in pdf_text(tmp_path / "a.pdf")
    assert pd.read_csv(tmp_path / "a.csv").loc[0, ["reference_images", "changed_images"]].tolist() == [
        486,
        174,
    ]


def test_a_study_without_a_corruption_is_refused(opened, tmp_path):
    stored = add_path(opened, folder_of(tmp_path / "a", 2, label=1), Reading())
    with pytest.raises(InputError, match="needs a corruption"):
        run_check(opened, Request("robustness", {"reference": stored.id}, RobustnessOptions(corruptions=[])))
    assert list_runs(opened) == []
