import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import InputError, open_results, subgroup_performance

RNG = np.random.default_rng(0)
TRUTH = pd.DataFrame(RNG.random((300, 2)) < 0.4, columns=["Effusion", "Mass"])
SCORES = (0.4 * TRUTH + 0.6 * RNG.random((300, 2))).round(3)
FLAGS = SCORES >= [0.3, 0.7]
IDS = pd.DataFrame({"case": range(300), "patient": range(300)})


def listed(table):
    return table.apply(lambda row: "|".join(row.index[row]) or "No Finding", axis=1)


def a_row_each(**parts):
    return pd.concat(
        IDS.assign(finding=name, **{part: table[name] for part, table in parts.items()}) for name in TRUTH
    )


FORMS = {
    "a column each": IDS.join(TRUTH * 1).join(SCORES.add_prefix("prob_")),
    "suffixes": IDS.join(TRUTH.add_suffix(" GT")).join(SCORES.add_suffix(" Score")),
    "a list of labels": IDS.assign(Findings=listed(TRUTH)).join(SCORES.add_prefix("prob_")),
    "a row each": a_row_each(label=TRUTH, score=SCORES),
    "a decision each": IDS.join(TRUTH * 1).join(FLAGS.add_prefix("result_")),
    "a row of decisions each": a_row_each(label=TRUTH, result=FLAGS),
    "two lists": IDS.assign(label=listed(TRUTH), result=listed(FLAGS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_condition_has_its_own_threshold_and_claim(form):
    options = {"threshold": {"Effusion": 0.3, "mass": 0.7}, "claimed": {"Mass": {"sensitivity": 0.9}}}
    found = subgroup_performance(open_results(FORMS[form]), None, **options).set_index(
        ["metric", "condition"]
    )
    for name in TRUTH:
        own = found.xs(name.lower(), level="condition")
        expected = FLAGS[name][TRUTH[name]].mean(), 1 - FLAGS[name][~TRUTH[name]].mean()
        assert own.estimate[["sensitivity", "specificity"]].tolist() == pytest.approx(expected)
        assert own.below_claim.any() == (name == "Mass")


def test_an_unknown_condition_is_named():
    with pytest.raises(InputError, match="no condition 'efusion'. It has effusion and mass"):
        subgroup_performance(open_results(FORMS["a row each"]), None, threshold={"Efusion": 0.3})


def test_a_slip_in_a_list_gets_a_question():
    table = FORMS["a list of labels"].replace({"Findings": {"Effusion|Mass": "Efusion|Mass"}})
    with pytest.raises(InputError, match="'Efusion' .* looks like 'effusion'"):
        subgroup_performance(open_results(table), None)
