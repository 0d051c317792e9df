import pandas as pd
import pytest

from shiftwatch.core import open_images, open_results, subgroup_performance
from tests.builders import folder_of


def one_case(combine="highest", **columns):
    return open_results(pd.DataFrame({"case": "A", **columns}), combine=combine).table.iloc[0]


@pytest.mark.parametrize(
    ("labels", "whole"),
    [
        ([0, 1], 1),
        ([0, 3, 2], 3),
        ([0, -1], -1),
        (["no", "Y", ""], "Y"),
        (["No Finding", "Mass", "Effusion|Mass"], "Effusion|Mass"),
        (["benign", "malignant", "N/A"], "malignant"),
    ],
)
def test_any_positive_label_makes_a_case_positive(labels, whole):
    assert one_case(label=labels).label == whole


def test_the_highest_score_stands_for_a_case_unless_the_mean_is_asked_for():
    assert [one_case(rule, score=[0.2, 0.6, None]).score for rule in ("highest", "mean")] == [
        0.6,
        pytest.approx(0.4),
    ]
    assert one_case(prob_normal=[0.2, 0.6]).score_normal == 0.2
    assert one_case(score_0=[0.9, 0.3], score_1=[0.1, 0.7])[["score_0", "score_1"]].tolist() == [0.3, 0.7]


def test_attributes_that_differ_are_marked_and_the_first_date_counts():
    case = one_case(view=["CC", "MLO"], x=[1, 2], site="North", date=["2025-03-02", "2025-03-01"])
    assert (case["view"], pd.isna(case.x), case.site, case.date.day) == ("mixed", True, "North", 1)


def test_images_of_one_exam_get_one_answer(tmp_path):
    """Each positive exam has one affected eye, and the model flags the other."""
    columns = {
        "Exam ID": [number // 2 for number in range(40)],
        "label": [1, 0, 0, 0] * 10,
        "score": [0.1, 0.9, 0.1, 0.1] * 10,
    }
    images = open_images(folder_of(tmp_path / "a", 20, each=2, **columns))
    assert len(images) == 40 and subgroup_performance(images, None).estimate[0] == 1
