import pandas as pd

from tests.builders import everything_in, folder_of, pdf_text, shiftwatch

DEVICE = ["--manufacturer=A", "--device=B", "--model-version=1", "--identifier=C", "--purpose=D"]


def write(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def export(path, first, **columns):
    numbers = range(first, first + 60)
    ids = {"Accession Number": [f"ZQWXY{n}" for n in numbers], "MRN": numbers, "Study Date": "2025-03-01"}
    return write(path, **ids, **{"AI Result": ["Positive", "Negative"] * 30}, **columns)


def test_a_plan_on_results_takes_labels_later_and_gives_them_back(tmp_path, workspace):
    shiftwatch(
        "plan",
        "Plan",
        export(tmp_path / "validation.csv", 0, label=[1, 0] * 30),
        *DEVICE,
        "--claim=sensitivity=0.9",
    )
    (tmp_path / "inbox").mkdir()
    export(tmp_path / "inbox/march.csv", 100), export(tmp_path / "inbox/april.csv", 200)
    assert len(shiftwatch("monitor", "Plan", tmp_path / "inbox", "--json")["batches"]) == 2
    assert not shiftwatch("monitor", "Plan", tmp_path / "inbox", "--json")["batches"]

    named = [f"zqwxy{n}" for n in (*range(100, 130), *range(200, 230), 999)]
    late = write(
        tmp_path / "biopsies.csv", accession=named, Outcome=["yes"] * 40 + ["no"] * 19 + ["pending", "no"]
    )
    added = shiftwatch("labels", "Plan", late, "--json")
    assert (added["matched"], added["unmatched"], added["without_label"]) == (59, ["zqwxy999"], 1)
    shiftwatch("report", "Plan", "--pdf", tmp_path / "report.pdf")
    assert "The deployment set as a whole falls short" in pdf_text(tmp_path / "report.pdf")

    corrected = shiftwatch(
        "labels", "march", write(tmp_path / "b.csv", case=named[:2], label=[1, 0]), "--json"
    )
    assert corrected["unchanged"] == 1
    assert corrected["contradictions"] == [
        {"case": "ZQWXY101", "column": "label", "earlier": "yes", "now": "0"}
    ]
    shiftwatch("withdraw", corrected["import"], "--reason", "A draft")
    shiftwatch("inspect", "march", "--csv", tmp_path / "read.csv")
    assert pd.read_csv(tmp_path / "read.csv").label[:30].tolist() == ["yes"] * 30
    assert shiftwatch("verify", "--json")["intact"]
    for name in ("validation", "march", "april"):
        shiftwatch("delete", name)
    assert b"zqwxy1" not in everything_in(workspace).lower() and "ZQWXY1" not in pdf_text(
        tmp_path / "report.pdf"
    )


def test_a_table_is_replaced_without_the_images(tmp_path):
    folder = folder_of(tmp_path / "a", 12, score=[0.9, 0.1] * 6, label=[0, 1] * 6)
    shiftwatch("add", folder)
    fixed = write(tmp_path / "fixed.csv", **pd.read_csv(folder / "table.csv").assign(label=[1, 0] * 6))
    shiftwatch("table", "a", fixed)
    assert shiftwatch("subgroups", "a", "--json")["performance"][0]["estimates"][0]["estimate"] == 1
    wrong = write(tmp_path / "wrong.csv", file=["x.png"], label=[1])
    assert "No row of wrong.csv matches" in shiftwatch("table", "a", wrong, status=2).stderr
