import numpy as np
import pandas as pd
import pytest

from benchmarks.recorded import all_men, chexnet, false_alarms
from shiftwatch.core import InputError, open_images, open_results, shift_test, watch
from shiftwatch.core.checks.shift.report import banner
from shiftwatch.core.verdicts import Level
from tests.builders import folder_of


def results(seed, cases=200, **columns):
    rng = np.random.default_rng(seed)
    usual = {
        "case": [f"{seed}-{n}" for n in range(cases)],
        "sex": rng.choice(["F", "M"], cases),
        "score": rng.beta(1, 3, cases),
    }
    table = pd.DataFrame(usual)
    return open_results(table.assign(**columns), one_per_patient=True)


def test_thirty_men_are_found_and_gaps_raise_no_false_alarms(data):
    cases = chexnet()
    assert all_men(cases, None, 10) >= 9
    assert false_alarms(cases, (200, 50, 0.7, 0), 100) <= 10


def test_a_recorded_sex_counts_though_no_image_shows_it(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 60, sex=["F", "M"] * 30))
    found = shift_test(reference, open_images(folder_of(tmp_path / "b", 30, seed=1, sex="M")))
    assert found.pvalue <= 0.005 and found.explanation.causes[0].sentence.startswith("Women: 50% of patients")


def test_bookkeeping_counts_only_if_it_is_chosen():
    plain = shift_test(results(0), results(1))
    sets = (
        results(0, split="test", batch=1, date="2024-01-01"),
        results(1, split="field", batch=2, date="2025-01-01"),
    )
    found = shift_test(*sets)
    assert found.settings.attributes == ("sex",) and found.pvalue == plain.pvalue
    assert shift_test(*sets, attributes=["split"]).pvalue == 0.001


@pytest.mark.parametrize(
    ("before", "after", "sentence"),
    [
        ({}, {"score": lambda table: table.score**0.5}, "The model's scores moved"),
        (
            {"result": ["yes"] + ["no"] * 199},
            {"result": ["yes", "no"] * 100},
            "The model flagged 50% of the cases",
        ),
        ({}, {"score": lambda table: table.score.mask(table.index < 80)}, "The model gave no result for 40%"),
    ],
)
def test_the_explanation_says_when_the_outputs_moved(before, after, sentence):
    assert (
        shift_test(results(0, **before), results(1, **after))
        .explanation.causes[0]
        .sentence.startswith(sentence)
    )


def test_one_blank_score_does_not_switch_the_outputs_off():
    found = shift_test(results(0), results(1, score=lambda table: (table.score**0.5).mask(table.index == 3)))
    assert found.pvalue == 0.001 and "lacks a result for 1 case (table rows 5)" in found.notes[0]


def test_tables_are_watched_and_what_needs_images_says_so():
    assert watch(results(0), [results(1, score=lambda table: table.score**0.5)]).alarm.all()
    with pytest.raises(InputError, match="needs images"):
        shift_test(results(0), results(1), "c2st")
    with pytest.raises(InputError, match="share none"):
        shift_test(results(0), open_results(pd.DataFrame({"patient": range(20)})))


@pytest.mark.parametrize("outputs", [{"result": "positive"}, {"score": np.arange(60)}])
def test_outputs_that_cannot_be_compared_are_never_green(outputs):
    def cases(**columns):
        return open_results(pd.DataFrame({"sex": ["F", "M"] * 30, **columns}), one_per_patient=True)

    found = shift_test(cases(score=np.linspace(0, 1, 60)), cases(**outputs))
    assert banner(found).level is Level.UNKNOWN and "-1" not in " ".join(found.notes)


def test_a_site_counts_under_another_header_and_a_coded_sex_does_not():
    def cases(**columns):
        patients = [f"{list(columns)} {number}" for number in range(60)]
        return open_results(pd.DataFrame({"patient": patients, "score": np.linspace(0, 1, 60), **columns}))

    reference = cases(site=["North", "South"] * 30, sex=["F", "M"] * 30)
    assert shift_test(reference, cases(hospital="West")).shifted
    coded = shift_test(reference, cases(sex=[1, 2] * 30))
    assert not coded.shifted and "sex and site" in coded.notes[-1]
