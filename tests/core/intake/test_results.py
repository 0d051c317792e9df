import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from shiftwatch.core import InputError, open_images, open_results, subgroup_performance


def results(**columns):
    return open_results(pd.DataFrame(columns), one_per_patient=True)


def test_the_chexnet_files_give_scikit_learns_auc_for_each_condition(data):
    files = data / "results/chexnet/preds.csv", data / "results/chexnet/Data_Entry_2017.csv"
    table = pd.read_csv(files[0]).merge(pd.read_csv(files[1]))
    found = subgroup_performance(open_results(*files), by="sex").query("metric == 'auc' and group == 'F'")
    women = table[table["Patient Gender"] == "F"]
    expected = {
        name[5:].lower(): roc_auc_score(women["Finding Labels"].str.contains(name[5:]), women[name])
        for name in table.filter(like="prob_")
    }
    assert len(expected) == 14 and dict(zip(found.condition, found.estimate, strict=True)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("A", [0.21, 0.83, 0.83, 0.91]),
        ("A_after_update", [0.43, 0.95, 0.60, 0.90]),
        ("C", [0.14, 0.76, 0.89, 0.90]),
    ],
)
def test_the_mammography_files_give_the_figures_of_their_exams(data, name, figures):
    columns = {"id": "case", "pred1": "score", "malignant": "label"}
    exams = open_results(data / f"results/mammography/{name}.csv", one_per_patient=True, columns=columns)
    found = subgroup_performance(exams, None, threshold=0.497).set_index("metric").estimate
    measured = [(exams.table.score >= 0.497).mean(), found.sensitivity, found.specificity, found.auc]
    assert measured == pytest.approx(figures, abs=0.0055)


def test_patients_are_never_guessed():
    cases = open_results(pd.DataFrame({"case": range(20), "label": [0, 1] * 10, "score": 0.5}))
    with pytest.raises(InputError, match="does not give the patient for any case"):
        subgroup_performance(cases, None)


@pytest.mark.parametrize(
    "written",
    ["0.85", "0,85", "85%", "85 %", "8.5e-01", "[0.85]", "tensor(0.8500)", "np.float32(0.85)", "<0.85",
     "tensor([0.85], device='cuda:0')", "array([0.85], dtype=float32)"],
)  # fmt: skip
def test_scores_as_programs_write_them(written):
    assert results(score=[written, "ERROR", "inf"]).table.score.tolist() == pytest.approx(
        [0.85, np.nan, np.nan], nan_ok=True
    )


@pytest.mark.parametrize(
    "written", ["[0.15, 0.85]", "[0.15 0.85]", "tensor([0.15, 0.85])", "{0: 0.15, '1': 0.85}"]
)
def test_a_list_of_scores_is_one_for_each_class(written):
    assert results(score=[written]).table[["score_0", "score_1"]].values.tolist() == [[0.15, 0.85]]


def test_ages_in_any_unit_stay_numbers():
    ages = results(age=["040Y", "018M", "90+", "999", "55"], score=0.1).table.age
    assert ages.tolist() == pytest.approx([40, 1.5, 90, np.nan, 55], nan_ok=True)


@pytest.mark.parametrize("column", ["patient", "version"])
def test_rows_of_one_case_must_agree_on(column):
    with pytest.raises(InputError, match=f"rows of A1 differ in their {column}"):
        results(accession=["A1", "A1"], score=[0.1, 0.2], **{column: ["1", "2"]})


def test_a_case_is_recognised_again_unless_only_its_number_is_the_same():
    def identities(**changes):
        return set(
            results(
                **{"case": ["1", "2"], "score": [0.1, 0.9], "date": "2025-01-31"} | changes
            ).records.picture
        )

    assert identities() == identities(label=["no", "yes"]) and not identities() & identities(
        date="2025-02-28"
    )
    unnamed = [set(results(result=answers).records.picture) for answers in (["no", "no"], ["no", "yes"])]
    assert len(unnamed[0] | unnamed[1]) == 4


def test_a_table_is_no_image_set(tmp_path):
    (tmp_path / "results.csv").write_text("case,score\n1,0.5")
    with pytest.raises(InputError, match="needs images"):
        open_images(tmp_path)


def test_a_row_of_totals_or_of_units_is_no_case():
    table = pd.DataFrame({"case": ["", "A1", "A2", "Total"], "score": ["(0 to 1)", "0.2", "", "0.2"]})
    cases = open_results(table, one_per_patient=True)
    assert cases.table["case"].tolist() == ["A1", "A2"] and "Row 2 and 5" in cases.notices[0]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([{"case": [1, 1], "date": ["2025-01-05", "2025-03-05"], "score": 0.5}], "dated weeks apart"),
        ([{"MRN": ["2.02503E+11"] * 2, "score": 0.5}], "a spreadsheet has rounded"),
        ([{"MRN": [1, 1], "score": [0.1, 0.9]}, {"MRN": [1, 1], "label": [0, 1]}], "share only the patient"),
    ],
)
def test_different_cases_are_never_taken_for_one(tables, message):
    with pytest.raises(InputError, match=message):
        open_results(*map(pd.DataFrame, tables))


def test_visits_are_joined_by_patient_and_date():
    visits = pd.DataFrame({"MRN": 1, "date": ["2025-01-05", "2025-03-05"]})
    cases = open_results(visits.assign(score=[0.1, 0.9]), visits.assign(label=[0, 1])[::-1])
    assert cases.table[["score", "label"]].values.tolist() == [[0.1, 0], [0.9, 1]]


def test_an_export_of_flags_alone_gets_a_question():
    table = pd.DataFrame({"case": range(30), "result": ["Positive", "", ""] * 10, "label": [1, 0, 0] * 10})
    with pytest.raises(InputError, match="either positive or blank"):
        subgroup_performance(open_results(table, one_per_patient=True), None)
