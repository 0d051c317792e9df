"""Partial labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from shiftwatch.core import open_results, subgroup_performance, watch_device
from shiftwatch.core.cases.judging.answers import yes_or_no_answers
from shiftwatch.core.checks.subgroups.metrics import Part


def screening(cases, seed=0, each=1):
    """Sensitivity is 52% and specificity 90%. A patient's cases share the truth."""
    rng = np.random.default_rng(seed)
    label = (rng.random(cases // each) < 0.1).repeat(each)
    flagged = rng.random(cases) < np.where(label, 0.52, 0.1)
    table = {
        "patient": np.arange(cases) // each + seed * cases,
        "label": label * 1,
        "score": (flagged + rng.random(cases)) / 2,
    }
    return pd.DataFrame(table).assign(site=rng.choice(["North", "South"], cases))


def worked_up(table, cleared=0.1, seed=0):
    kept = (table.score >= 0.5) | (np.random.default_rng([seed, 1]).random(len(table)) < cleared)
    return table.assign(label=table.label.where(kept))


def values(table, **options):
    return subgroup_performance(open_results(table), by=None, **options).set_index("metric")


def test_the_example_of_begg_and_greenes():
    """Their hepatic scintigraphy (1983): 84% and 74%, where counting the verified patients gives 90% and 63%."""
    counts = [231, 32, 166, 27, 54, 140]
    table = pd.DataFrame(
        {"label": np.repeat([1, 0, np.nan] * 2, counts), "score": np.repeat([0.9] * 3 + [0.1] * 3, counts)}
    )
    found = values(table.assign(patient=table.index))
    assert found.estimate[["sensitivity", "specificity"]].tolist() == pytest.approx([0.836, 0.738], abs=1e-3)
    assert found.loc["sensitivity", ["low", "high"]].tolist() == pytest.approx([0.788, 0.884], abs=0.01)


def test_labels_that_follow_the_flags_give_the_true_values_everywhere():
    whole = screening(20_000)
    found, truth = values(partial := worked_up(whole)), values(whole)
    assert found.loc["sensitivity", "high"] < 0.62
    assert truth.estimate.between(found.low, found.high)[["sensitivity", "specificity"]].all()
    known = partial.dropna()
    weights = 1 / partial.label.notna().groupby(partial.score >= 0.5).transform("mean")[known.index]
    assert found.estimate["auc"] == pytest.approx(
        roc_auc_score(known.label, known.score, sample_weight=weights)
    )
    signals = watch_device(
        open_results(screening(3000, 1)), [open_results(partial)], claimed={"sensitivity": 0.8}
    )
    [signal] = signals.query("monitor == 'performance' and group == 'all'").itertuples()
    assert signal.level == "alarm" and f"it is {found.estimate['sensitivity']:.0%}" in signal.message


def test_each_group_has_its_own_labelled_shares():
    whole = screening(4000)
    partial = worked_up(whole, np.where(whole.site == "North", 0.05, 0.6))
    found = subgroup_performance(open_results(partial), by="site").query("metric == 'sensitivity'")
    cells = partial.groupby(["site", partial.score >= 0.5]).label
    missed, caught = (cells.mean() * cells.size()).unstack().to_numpy().T
    assert found.estimate.tolist() == pytest.approx(caught / (caught + missed))


@pytest.mark.parametrize("column", ["site", "date"])
def test_a_weak_site_or_month_with_few_labels_gets_its_weight_and_with_none_rules_out_green(column):
    whole = screening(8000)
    weak = whole.site == "South"
    whole = whole.assign(score=whole.score.mask(~weak & (whole.label == 1), 0.9))
    if column == "date":
        whole = whole.drop(columns="site").assign(date=np.where(weak, "2025-02-01", "2025-01-01"))
    found = values(worked_up(whole, np.where(weak, 0.1, 1))).loc["sensitivity"]
    assert found.low < values(whole).estimate["sensitivity"] < found.high < 0.88
    assert values(worked_up(whole, ~weak), claimed={"sensitivity": 0.85}).level["sensitivity"] == "unknown"


def test_without_a_labelled_cleared_case_only_the_flags_can_be_judged():
    found = values(worked_up(screening(2000), 0), claimed={"sensitivity": 0.4})
    assert found.estimate.dropna().index.tolist() == ["ppv"] and found.level["sensitivity"] == "unknown"


def test_a_register_of_positives_is_not_weighted_as_if_all_cleared_cases_were_positive():
    whole = screening(5000)
    found = values(whole.assign(label=whole.label.where((whole.score >= 0.5) | (whole.label == 1))))
    assert found.estimate["sensitivity"] == values(whole).estimate["sensitivity"]
    assert found.estimate.dropna().index.tolist() == ["sensitivity", "ppv"]


@pytest.mark.parametrize("each", [1, 4])
def test_weighted_intervals_cover(each):
    covered = []
    for seed in range(300):
        table = worked_up(screening(1600, seed, each), seed=seed)
        answers = yes_or_no_answers(
            table.label.to_numpy(), (table.score >= 0.5).to_numpy(float), table.score.to_numpy()
        )
        found = Part.whole(answers, table.patient.to_numpy()).metrics
        ends = [
            (found[name](), truth)
            for name, truth in (("sensitivity", 0.52), ("specificity", 0.9), ("auc", 0.71))
        ]
        covered.append([each.low <= truth <= each.high for each, truth in ends])
    assert np.mean(covered, axis=0).min() > 0.92
