import pandas as pd
import pytest

from shiftwatch.core import InputError, open_images, subgroup_performance
from tests.builders import folder_of, noise, save


def source(folder, files, **tables):
    for number, file in enumerate(files):
        save(folder / file, noise(number))
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    return folder


def test_predictions_and_labels_in_two_tables(tmp_path):
    files = ["a.png", "b.png"]
    tables = {
        "predictions": {"file": files, "score": [0.2, 0.8]},
        "labels": {"image": ["b", "a"], "label": [1, 0]},
    }
    assert open_images(source(tmp_path, files, **tables)).table[["score", "label"]].values.tolist() == [
        [0.2, 0],
        [0.8, 1],
    ]


def test_a_row_for_each_box_loses_no_positive(tmp_path):
    boxes = {"image": [*"abcdef", *"abcd", *"ghijkl"], "x": range(16), "target": [1] * 10 + [0] * 6}
    boxes["score"] = [0.9 if name in "ef" else 0.1 for name in boxes["image"]]
    images = open_images(
        source(tmp_path, [f"{name}.png" for name in "abcdefghijkl"], table=boxes), one_per_patient=True
    )
    assert subgroup_performance(images, None).set_index("metric").estimate["sensitivity"] == pytest.approx(
        1 / 3
    )


@pytest.mark.parametrize(
    ("files", "table", "options", "patients"),
    [
        (["u0.png", "u1.png"], {"patientId": ["u0", "u1"], "Target": [0, 1]}, {}, ["u0", "u1"]),
        (
            ["70_L.png", "70_R.png", "701_L.png"],
            {"File Name": [70, 701], "patient": ["a", "b"]},
            {},
            ["b", "a", "a"],
        ),
        (["A1/x.png", "A2/x.png"], {"Accession": ["A1", "A2"], "patient": ["a", "b"]}, {}, ["a", "b"]),
        (
            ["1_l.png", "1_r.png", "2_l.png"],
            {"ID": [1, 2], "Left-Fundus": ["1_l.png", "2_l.png"], "Right-Fundus": ["1_r.png", ""]},
            {"patient": "ID"},
            ["1", "1", "2"],
        ),
    ],
)
def test_files_named_in_other_ways(tmp_path, files, table, options, patients):
    images = open_images(source(tmp_path, files, table=table), **options)
    assert sorted(images.table.patient) == sorted(patients) and images.skipped.empty


def test_two_columns_that_name_different_images_get_a_question(tmp_path):
    table = {
        "patient": [*"abc"],
        **{f"{kind}_path": [f"{kind}/{name}.png" for name in "abc"] for kind in ("full", "crop")},
    }
    source(tmp_path, [*table["full_path"], *table["crop_path"]], table=table)
    with pytest.raises(InputError, match="name different images"):
        open_images(tmp_path)
    assert open_images(tmp_path, columns={"full_path": "file"}).table.file.tolist() == table["full_path"]


def test_another_sets_table_gets_a_question(tmp_path):
    source(
        tmp_path,
        [f"{number}.png" for number in range(30)],
        table={"file": [f"{n}.png" for n in range(28, 58)]},
    )
    with pytest.raises(InputError, match="Only 2 of the 30 images .* Is it the right table"):
        open_images(tmp_path)
    assert len(open_images(tmp_path, columns={"file": "file"})) == 30


@pytest.mark.parametrize(
    ("names", "are_labels"),
    [
        (("study1", "study2"), False),
        (("train", "test"), False),
        (("2025-01", "2025-02"), False),
        (("benign", "malignant"), True),
        (("0", "1"), True),
    ],
)
def test_folders_are_labels_only_if_they_can_mean_nothing_else(tmp_path, names, are_labels):
    source(tmp_path, [f"{name}/{number}.png" for name in names for number in range(3)])
    assert ("label" in open_images(tmp_path).table) == are_labels
    assert open_images(tmp_path, columns={"folder": "label"}).table.label.nunique() == 2


def test_a_missing_part_gets_candidates_and_a_filled_one_its_reason(tmp_path):
    images = open_images(
        folder_of(tmp_path / "a", 4, level_of_dr=1, dx="a", age_approx=40, y_pred=0.5, colour="red")
    )
    assert images.candidates == {"label": ["level_of_dr", "dx"], "age": ["age_approx"]}
    assert [(each.part, each.why) for each in images.parts if each.header == "y_pred"] == [
        ("score", "It holds fractions")
    ]


def test_a_chosen_score_beats_the_scores_of_conditions(tmp_path):
    columns = {"Effusion": [0, 1] * 6, "prob_Effusion": [0.1, 0.9] * 6, "prob_Mass": 0.3}
    images = open_images(
        folder_of(tmp_path / "a", 12, **columns), columns={"Effusion": "label", "prob_Effusion": "score"}
    )
    assert subgroup_performance(images, None).estimate[0] == 1
