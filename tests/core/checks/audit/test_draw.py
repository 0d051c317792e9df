import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.audit_designs import changed, chest, mammography, threshold_of
from benchmarks.audits import audited, judged, truth_of
from benchmarks.recorded import chexnet
from shiftwatch.core import InputError, draw_audit, open_results
from tests.builders import table_set
from tests.core.surveillance.builders import month_of


@pytest.fixture
def cases():
    return open_results(month_of(1, 900, sensitivity=0.7))


def test_the_draw_is_seeded_blind_to_labels_and_in_no_telling_order(cases):
    reference, unlabelled = (
        open_results(month_of(0)),
        open_results(month_of(1, 900, sensitivity=0.7).drop(columns="label")),
    )
    rows = draw_audit(cases, reference, 200, seed=3).rows
    assert (
        len(set(rows)) == 200
        and rows.tolist() == draw_audit(unlabelled, reference, 200, seed=3).rows.tolist()
    )
    assert set(rows) != set(draw_audit(cases, reference, 200, seed=4).rows)
    assert stats.spearmanr(np.arange(200), cases.table.score[rows]).pvalue > 0.01


def test_labels_in_any_form_give_one_result_and_all_of_them_give_the_truth(cases):
    audit, positive = draw_audit(cases, None, 900), (cases.table.label == "yes").to_numpy()
    found = audit.estimate(cases.table.label[audit.rows])
    truth = truth_of(positive, cases.table.score.to_numpy() >= 0.5)
    for column in ("estimate", "low", "high"):
        assert dict(zip(found.metric, found[column], strict=True)) == pytest.approx(truth, abs=1e-4)
    for labels in (positive, positive * 1, positive * 1.0, np.where(positive, "Positive", "no")):
        pd.testing.assert_frame_equal(audit.estimate(labels[audit.rows]), found)
    with pytest.raises(InputError, match="drew 900 cases, and got 3 labels"):
        audit.estimate([1, 0, 1])


def test_grades_are_cut_and_ungraded_cases_widen_the_interval():
    table = month_of(1, 900, sensitivity=0.7)
    grades = np.where(table.label == "yes", 2 + table.index % 2, table.index % 2)
    cases = open_results(table.assign(label=grades))
    audit = draw_audit(cases, cases, 200, positive_from=2)
    whole = audit.estimate(grades[audit.rows])
    pd.testing.assert_frame_equal(whole, audit.estimate(grades[audit.rows] >= 2))
    half = audit.estimate([*grades[audit.rows[:100]], *[None] * 50, *["ungradable"] * 50])
    assert (half.high - half.low > whole.high - whole.low).all()
    assert whole.estimate.between(half.low, half.high).all()


def test_a_focus_gets_most_labels_and_a_second_round_keeps_the_first(cases):
    first = draw_audit(cases, None, 100, focus={"site": ["North"]})
    assert (cases.table.site[first.rows] == "North").sum() == pytest.approx(75, abs=2)
    labels = cases.table.label[first.rows]
    pd.testing.assert_frame_equal(first.estimate(labels.sort_index()), first.estimate(labels.tolist()))
    both = first.extended(60)
    assert both.rows[:100].tolist() == first.rows.tolist() and len(set(both.rows)) == 160


def test_a_case_is_drawn_once_and_never_without_a_result():
    number = np.arange(200)
    images = table_set(case=number // 4, patient=number // 4, score=np.where(number < 40, "", number / 200))
    rows = draw_audit(images, None, 40).rows
    assert sorted(rows) == list(range(40, 200, 4))
    with pytest.raises(InputError, match="10 to 40 cases, not 41"):
        draw_audit(images, None, 41)


def test_one_condition_is_read_from_lists_of_findings(data):
    cases = chexnet()
    with pytest.raises(InputError, match="about one condition"):
        draw_audit(cases, None, 100)
    audit = draw_audit(cases, cases, 200, condition="Effusion", threshold=0.2)
    written = cases.table.label[audit.rows]
    pd.testing.assert_frame_equal(audit.estimate(written), audit.estimate(written.str.contains("Effusion")))


def test_real_outputs_are_covered_with_fewer_labels_and_also_once_they_mean_nothing(data):
    a, c = mammography("A"), mammography("C")
    noise = changed(c, score=np.random.default_rng(0).permutation(c.table.score))
    found = []
    for reference, cases in ((a, c), chest("Effusion", "view"), (a, noise)):
        threshold = threshold_of(reference)
        found.append(judged(audited(reference, cases, threshold, [100, 200], 150), cases, threshold, 300))
    assert min(each[name][0] for each in found for name in ("sensitivity", "specificity")) >= 0.9
    assert found[0]["sensitivity"][1] > 1.3 and found[0]["specificity"][1] > 6
