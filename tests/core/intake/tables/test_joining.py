import pandas as pd
import pytest

from shiftwatch.core import InputError, open_results

SCORES = pd.DataFrame({"Accession Number": ["007", "008", "009"], "score": [0.1, 0.2, 0.3]})


def test_tables_are_joined_in_any_order_and_no_row_is_lost():
    labels = pd.DataFrame({"accession": [9, 8, 10], "MRN": ["c", "b", "d"], "label": [1, 0, 1]})
    people = pd.DataFrame({"Patient ID": ["b", "c", "d"], "sex": ["F", "M", "F"]})
    for tables in ((SCORES, labels, people), (people, labels, SCORES)):
        table = open_results(*tables).table.sort_values("score")
        assert table[["score", "label", "sex"]].astype(object).fillna("").values.tolist() == [
            [0.1, "", ""],
            [0.2, 0, "F"],
            [0.3, 1, "M"],
            ["", 1, "F"],
        ]


def test_tables_with_the_same_columns_are_stacked():
    later = SCORES.assign(**{"Accession Number": ["1", "2", "3"]})[["score", "Accession Number"]]
    assert len(open_results(SCORES, later)) == 6


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (SCORES.assign(score=0.9), "same columns for the same cases"),
        (SCORES.assign(score=0.9, label=1), "both have a column 'score', and they disagree"),
        (pd.DataFrame({"accession": [1, 2, 3], "label": 1}), "share no column"),
    ],
)
def test_what_cannot_be_joined_is_refused(other, message):
    with pytest.raises(InputError, match=message):
        open_results(SCORES, other)
