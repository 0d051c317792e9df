import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import InputError, subgroup_performance
from shiftwatch.core.cases.cases import Cases, labelled_alike
from shiftwatch.core.cases.outputs import shared_outputs
from shiftwatch.core.home import Home
from tests.builders import table_set


def test_cases_without_images_are_filtered_and_judged():
    table = pd.DataFrame({"case": range(40), "patient": np.arange(40) // 2, "label": [0, 1] * 20})
    table = table.assign(score=[0.1, 0.9, 0.1, 0.1] * 10, site=["A"] * 20 + ["B"] * 20)
    cases = Cases(name="Results", home=Home.at(), table=table, records=pd.DataFrame(index=table.index))
    found = subgroup_performance(cases.where({"site": ["B"]}), None).set_index("metric")
    assert found.loc["sensitivity", ["estimate", "patients"]].tolist() == [0.5, 10]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1, 0], ["Yes", "no"]),
        (["Effusion|Mass", "Normal"], ["mass | effusion", "normal"]),
        ([1, 0], [1, 0, -1]),
    ],
)
def test_two_sets_get_one_spelling_of_each_label(first, second):
    sets = labelled_alike([table_set(label=first * 12), table_set(label=second * 10)])
    shares = [each.table["label"].value_counts(normalize=True).to_dict() for each in sets]
    assert shares[0] == shares[1] and len(shares[0]) == 2


@pytest.mark.parametrize("placeholder", ["ANONYMOUS", "0"])
def test_an_anonymisers_placeholder_is_no_patient(placeholder):
    with pytest.raises(InputError, match="does not give the patient"):
        table_set(patient=[placeholder] * 40 + list(range(1, 41))).patient_keys()
    assert len(set(table_set(patient=[placeholder, 1, 2] * 10).patient_keys())) == 3


def test_scores_on_two_scales_are_not_compared():
    outputs, notes = shared_outputs([table_set(score=[0.1, 0.9]), table_set(score=[10, 90])], required=False)
    assert outputs[0].empty and "run from 0 to 1" in notes[0]
