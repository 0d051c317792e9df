import pandas as pd

from tests.builders import pdf_text, shiftwatch


def test_the_command_prints_exports_and_records(data, tmp_path):
    sets = [data / "medmnist" / f"{name}mnist.npz" for name in ("retina", "breast")]
    outputs = ("--csv", tmp_path / "a.csv", "--pdf", tmp_path / "a.pdf", "--json")
    found = shiftwatch("csg", *sets, "--one-per-patient", "--corruption", "blur=5", "--cleanlab", *outputs)
    assert [len(panel["cells"]) for panel in found["panels"]] == [10, 4] and len(
        pd.read_csv(tmp_path / "a.csv")
    ) == 14
    assert "Correlation with CSG" in pdf_text(tmp_path / "a.pdf")
