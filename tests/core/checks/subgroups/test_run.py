import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from benchmarks.coverage import coverage
from shiftwatch.core import InputError, open_images, subgroup_performance
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.subgroups.analysis import analyse
from shiftwatch.core.stats.intervals import auc, proportion
from tests.builders import folder_of


@pytest.fixture
def images(tmp_path):
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=240)
    score = (1 / (1 + np.exp(-(2 * label - 1 + rng.normal(size=240))))).round(2)
    sex, age = np.repeat(["F", "M"] * 60, 2), np.repeat(rng.integers(20, 90, 120), 2)
    return open_images(folder_of(tmp_path / "a", 120, each=2, label=label, score=score, sex=sex, age=age))


def test_metrics_agree_with_scikit_learn(images):
    found = subgroup_performance(images, by="Gender", threshold=0.4).set_index(["group", "metric"])
    for sex, rows in images.table.groupby("sex"):
        truth, flagged = rows.label, rows.score >= 0.4
        expected = {
            "accuracy": metrics.accuracy_score(truth, flagged),
            "sensitivity": metrics.recall_score(truth, flagged),
            "specificity": metrics.recall_score(truth, flagged, pos_label=0),
            "ppv": metrics.precision_score(truth, flagged),
            "npv": metrics.precision_score(truth, flagged, pos_label=0),
            "auc": metrics.roc_auc_score(truth, rows.score),
            "brier": metrics.brier_score_loss(truth, rows.score),
            "calibration": rows.score.mean() - truth.mean(),
        }
        assert found.estimate[sex].to_dict() == pytest.approx(expected)
        assert found.patients[sex, "accuracy"] == 60
    assert ((found.low < found.estimate) & (found.estimate < found.high)).all()


def test_numbers_are_banded_in_order_and_pairs_are_crossed(images):
    bands = subgroup_performance(images, by="age").group.unique().tolist()
    assert len(bands) == 4 and bands[0].startswith("under") and bands[-1].endswith("and over")
    crossed = subgroup_performance(images, by=["sex", "age"]).group.unique().tolist()
    assert crossed == [f"{sex}, {band}" for sex in "FM" for band in bands]


def test_twelve_true_negatives(tmp_path):
    images = open_images(folder_of(tmp_path / "a", 15, label=0, score=0.1, sex=["F"] * 12 + ["M"] * 3))
    found = subgroup_performance(images).set_index(["group", "metric"])
    assert found.loc[("F", "specificity"), ["estimate", "low", "high"]].tolist() == pytest.approx(
        [1, 0.76, 1], abs=0.005
    )
    assert found.estimate["F"][["sensitivity", "auc"]].isna().all() and found.estimate["M"].isna().all()


def test_one_image_a_patient_gives_wilsons_interval_and_copies_do_not_narrow_it():
    values = np.arange(40) < 31
    wilson = stats.binomtest(31, 40).proportion_ci(method="wilson")
    assert proportion(values, np.arange(40))[1:3] == pytest.approx(tuple(wilson))
    assert proportion(np.repeat(values, 6), np.repeat(np.arange(40), 6))[1:3] == pytest.approx(tuple(wilson))
    exact = stats.binomtest(31, 40).proportion_ci(0.999, method="exact")
    assert proportion(values, np.arange(40), 0.999)[1:3] == pytest.approx(tuple(exact))


def test_a_perfect_auc_keeps_a_width():
    found = auc(np.arange(20) < 10, -np.arange(20.0), np.arange(20))()
    assert (found.estimate, found.high) == (1, 1) and 0.7 < found.low < 0.95


def test_coverage_with_thirty_patients_of_four_correlated_images():
    assert min(coverage((0.5, 2.0, 0.7), repeats=400)[0].values()) >= 0.93


def test_grades_are_collapsed_or_judged_whole(tmp_path):
    rng = np.random.default_rng(0)
    label, chances = rng.choice([0, 2, 10], 60), rng.dirichlet([1, 1, 1], 60)
    columns = {f"score_{grade}": chances[:, k] for k, grade in enumerate([0, 2, 10])}
    images = open_images(folder_of(tmp_path / "a", 60, label=label, **columns))
    answer = np.array([0, 2, 10])[chances.argmax(1)]
    [whole] = analyse({"reference": images}, [], Task(), {}).sets
    assert whole.estimates[0].estimate == pytest.approx(metrics.accuracy_score(label, answer))
    assert whole.confusion == metrics.confusion_matrix(label, answer).tolist()
    cut = subgroup_performance(images, None, positive_from=2).set_index("metric").estimate
    assert cut["auc"] == pytest.approx(metrics.roc_auc_score(label >= 2, chances[:, 1:].sum(1)))


@pytest.mark.parametrize(
    ("columns", "by", "message"),
    [
        ({"label": [0, 1, 2] * 5, "score": 0.5}, None, "Say which of them count as positive"),
        ({"label": [0, 1, 1] * 5, "score": 55}, None, "operating point is unknown"),
        (
            {"label": [0, 1, 1] * 5, "score": 0.5, "note": list("abcdefghijklmno")},
            "note",
            "could identify patients",
        ),
        ({"score": 0.5}, None, "no true labels"),
    ],
)
def test_what_cannot_be_judged_is_refused(tmp_path, columns, by, message):
    with pytest.raises(InputError, match=message):
        subgroup_performance(open_images(folder_of(tmp_path / "a", 15, **columns)), by)


def test_a_weak_group_is_marked_and_equal_groups_are_not(images):
    table, marked = images.table, 0
    for seed in range(40):
        table["site"] = np.repeat(np.random.default_rng(seed).integers(6, size=120), 2)
        marked += subgroup_performance(images, "site").below_overall.any()
    assert marked <= 3
    table["score"] = table.score.where(table.site != 0, 1 - table.score)
    found = subgroup_performance(images, "site", claimed={"accuracy": 0.7})
    assert set(found.group[found.below_overall]) == set(found.group[found.below_claim]) == {"0"}


def test_a_partly_labelled_deployment_set_stands_beside_the_reference(images, tmp_path):
    labels = pd.Series([1, 0] * 20, dtype="Int64").mask(np.arange(40) >= 24)
    field = open_images(folder_of(tmp_path / "b", 40, seed=1, label=labels, score=0.1, sex="female"))
    result = analyse({"reference": images, "deployment": field}, [["sex"]], Task(), {})
    sensitivity = next(e for e in result.sets[1].estimates if (e.group, e.metric) == ("F", "sensitivity"))
    assert (sensitivity.estimate, sensitivity.patients, sensitivity.below_overall) == (0, 12, True)
    assert "24 images of 40" in result.notes[0]
