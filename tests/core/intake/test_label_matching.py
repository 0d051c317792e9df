import pandas as pd
import pytest

from shiftwatch.core import InputError, open_images, open_results
from shiftwatch.core.home import Home
from shiftwatch.core.intake.label_matching import match_labels
from shiftwatch.core.intake.opening import source_of_tables
from tests.builders import folder_of


def matched(sets, columns=None, **labels):
    return match_labels(
        dict(enumerate(sets)), source_of_tables(Home.at(), [pd.DataFrame(labels)]), columns or {}
    )


def test_an_accession_number_reaches_every_image_of_its_exam_and_a_file_name_one(tmp_path):
    images = open_images(folder_of(tmp_path / "a", 3, each=2, accession=["007", "007", "8", "8", "9", "9"]))
    assert (
        matched([images], **{"Accession No": [7], "label": [1]}).additions[0].case.tolist()
        == images.table.file[:2].tolist()
    )
    assert matched([images], image=["SECRET0X001_1"], label=[1]).additions[0].case.tolist() == [
        images.table.file[3]
    ]


def test_one_number_for_two_cases_needs_the_patient():
    months = [
        open_results(pd.DataFrame({"case": [1, 2], "patient": who, "score": 0.5}))
        for who in ([*"ab"], [*"cd"])
    ]
    assert matched(months, case=[1], label=[1]).ambiguous == ["1"]
    assert list(matched(months, case=[1], patient=["C"], label=[1]).additions) == [1]


def test_labels_come_for_each_condition():
    cases = open_results(pd.DataFrame({"case": [1, 2], "prob_Mass": 0.1, "prob_Effusion": 0.2}))
    for labels in (
        {"case": [2], "Mass": [1], "Effusion": [0]},
        {"case": [2, 2], "condition": ["Mass", "Effusion"], "label": [1, 0]},
    ):
        assert matched([cases], **labels).additions[0][
            ["case", "label_mass", "label_effusion"]
        ].values.tolist() == [["2", "1", "0"]]


def test_an_open_label_column_and_a_foreign_table_are_asked_about():
    cases = open_results(pd.DataFrame({"case": [1, 2], "score": 0.5}))
    with pytest.raises(InputError, match="Which column .* is the label"):
        matched([cases], case=[1], Biopsy=["yes"], Reader=["no"])
    assert matched([cases], {"Biopsy": "label"}, case=[1], Biopsy=["yes"], Reader=["no"]).cases == 1
    with pytest.raises(InputError, match="No row .* matches a case"):
        matched([cases], case=[5], label=[1])
