import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from shiftwatch.core import InputError, subgroup_performance
from shiftwatch.core.cases.judging.answers import answers_of
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.subgroups.analysis import analyse
from tests.builders import table_set


def measured(columns, **options):
    return subgroup_performance(table_set(**columns), None, **options).set_index("metric").estimate


def rows(*blocks, score="score"):
    """Each block is a number of rows, their label and their score."""
    numbers, labels, scores = zip(*blocks, strict=True)
    return {"label": np.repeat(np.array(labels, dtype=object), numbers), score: np.repeat(scores, numbers)}


@pytest.mark.parametrize("header", ["prob_dr", "Score (AI)", "Probability of disease", "score_1", "prob_yes"])
@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("Yes", "No"), ("TRUE", "FALSE")])
def test_one_score_is_the_chance_of_the_positive_class_whatever_its_header(header, yes, no):
    blind = measured(rows((10, yes, 0.1), (10, no, 0.1), score=header))
    perfect = measured(rows((10, yes, 0.9), (10, no, 0.1), score=header))
    assert (blind.sensitivity, blind.accuracy, perfect.accuracy) == (0, 0.5, 1)


def test_the_score_of_the_negative_class_is_turned_round():
    columns = rows((10, "abnormal", 0.2), (5, "abnormal", 0.4), (10, "normal", 0.9), score="prob_normal")
    assert measured(columns)[["sensitivity", "specificity", "auc"]].tolist() == [1, 1, 1]
    assert measured(columns, threshold=0.4).sensitivity == pytest.approx(2 / 3)


@pytest.mark.parametrize("spelling", ["Y", "y", "1", "1.0", "TRUE", "Positive", "pos", "YES "])
def test_spellings_of_yes_are_one(spelling):
    columns = rows((10, "yes", 0.9), (20, spelling, 0.1), (30, "no", 0.1))
    assert (
        measured(columns).sensitivity == measured(columns, positive="yes").sensitivity == pytest.approx(1 / 3)
    )


@pytest.mark.parametrize(
    "word", ["N/A", "?", "unknown", "", "-", "Not graded", "#N/A", "ungradable", "-1", "-1.0"]
)
def test_words_for_unknown_are_left_out(word):
    found = measured(rows((10, "1", 0.9), (10, "0", 0.1), (10, word, 0.6)), positive=1)
    assert (found.specificity, found.ppv) == (1, 1)


def test_minus_one_is_no_beside_one_alone():
    assert measured(rows((10, 1, 0.9), (10, -1, 0.1), (10, -1, 0.6))).specificity == 0.5


def test_signs_tell_labels_apart():
    found = measured(rows((10, "HER2+", 0.9), (10, "HER2-", 0.1)))
    assert (found.sensitivity, found.specificity) == (1, 1)


@pytest.mark.parametrize(
    "cell", ["Effusion|Mass", "Mass; effusion", "Mass, Effusion", "['Mass', 'Effusion']"]
)
def test_a_cell_may_name_several_conditions(cell):
    blocks = (10, "No Finding", 0.1), (5, "Mass", 0.1), (5, "Effusion", 0.9), (5, cell, 0.9)
    assert measured(rows(*blocks), positive="Effusion").ppv == 1
    assert measured(rows(*blocks, score="prob_Effusion")).ppv == 1


def test_chances_of_conditions_that_may_coincide_are_not_added():
    columns = {"label": ["Mass|Nodule", "Mass", "No Finding"] * 6, "prob_Mass": [0.8, 0.8, 0.3] * 6}
    assert measured(columns | {"prob_Nodule": [0.8, 0.1, 0.3] * 6}, positive=["Mass", "Nodule"]).accuracy == 1


@pytest.mark.parametrize(
    ("usual", "odd", "options", "reason"),
    [
        (("malignant", "benign"), "malignent", {"positive": "malignant"}, "looks like 'malignant'"),
        (("malignant", "benign"), "malig", {"positive": "malignant"}, "looks like 'malignant'"),
        (("malignant", "benign"), "probably malignant", {"positive": "malignant"}, "looks like 'malignant'"),
        (("malignant", "benign"), "unkown", {"positive": "malignant"}, "looks like 'unknown'"),
        (("malignant", "benign"), "see notes", {"positive": "malignant"}, "is neither"),
        (("melanoma", "nevus"), "positive", {"positive": "melanoma"}, "sounds positive"),
        (("yes", "no"), "maybe", {}, "is neither 'no' nor 'yes'"),
        ((1, 0), 2, {"positive": 1}, "is neither"),
        ((3, 0), 99, {"positive_from": 2}, "a code for a missing value"),
        ((3, 0), "2?3", {"positive_from": 2}, "is not a grade"),
    ],
)
def test_a_doubtful_value_gets_a_question_and_any_answer_settles_it(usual, odd, options, reason):
    columns = rows((30, usual[0], 0.9), (30, usual[1], 0.1), (5, odd, 0.1))
    with pytest.raises(InputError, match=f"5 cases.* {reason}"):
        measured(columns, **options)
    assert measured(columns, **options, unknown=odd).accuracy == 1
    assert measured(columns, **options, negative=odd).npv == 1
    both = options | {"positive": [usual[0], odd]}
    assert measured(columns, **both).sensitivity == pytest.approx(30 / 35)


def test_other_classes_are_negative_without_a_question():
    labels = pd.Series(["type a", "type b", "type c", "normal"] * 10)
    assert answers_of(labels, pd.DataFrame({"score": [0.1] * 40}), Task(["Type A"])).positive.sum() == 10


@pytest.mark.parametrize(
    ("usual", "new", "task"), [(("cat", "dog", "fox"), "owl", Task(["cat"])), ((0, 1, 2), 5, Task([], 2))]
)
def test_a_value_that_the_reference_lacks_gets_a_question(usual, new, task):
    reference = table_set(label=usual * 10, score=0.1)
    field = table_set(label=[*usual, new] * 10, score=0.1)
    with pytest.raises(InputError, match=f"'{new}' .* is not in the reference"):
        analyse({"reference": reference, "deployment": field}, [], task, {})


@pytest.mark.parametrize("header", ["prob_normal", "prob_melanoma"])
def test_a_score_of_something_else_gets_a_question(header):
    labels = (1, 0) if header == "prob_normal" else ("mass", "no finding")
    with pytest.raises(InputError, match="Say which of them count as positive"):
        measured(rows((10, labels[0], 0.9), (10, labels[1], 0.1), score=header))


def test_confidence_in_the_predicted_class_is_converted_or_asked_about():
    columns = {"label": [0] * 6 + [1] * 6, "probability": [0.8, 0.85, 0.9] * 4}
    assert measured(columns | {"prediction": columns["label"]}).accuracy == 1
    assert measured(columns | {"prediction": "negative"})[["sensitivity", "specificity"]].tolist() == [0, 1]
    with pytest.raises(InputError, match="confidence in the class that it predicted"):
        measured(columns)
    three = {"label": list("abc") * 4, "prediction": list("abc") * 4, "probability": [0.4, 0.9] * 6}
    with pytest.raises(InputError, match="confidence in its column 'result'"):
        measured(three, positive="a")
    honest = {"label": [0, 1] * 6, "prediction": [0, 1] * 6, "probability": [0.6, 0.9] * 6}
    assert measured(honest, threshold=0.7).brier == pytest.approx((0.36 + 0.01) / 2)


@pytest.mark.parametrize(("top", "threshold"), [(0.9, 50), (0.9, 0), (0.9, float("nan")), (90, 0.5), (3, 50)])
def test_a_threshold_on_another_scale_is_refused(top, threshold):
    with pytest.raises(InputError, match="on another scale"):
        measured(rows((10, 1, top), (10, 0, top / 9)), threshold=threshold)
    assert measured(rows((10, 1, top), (10, 0, top / 9)), threshold=top / 2).accuracy == 1


def test_real_chest_findings_agree_with_a_count_by_hand(data):
    table = pd.read_csv(data / "nih-chest" / "labels.csv")
    truth = table.findings.str.contains("Effusion")
    flagged = truth ^ (np.random.default_rng(0).random(len(table)) < 0.1)
    found = measured({"labels": table.findings, "patient": table.patient, "prob_Effusion": flagged * 0.8})
    assert (found.ppv, found.sensitivity) == pytest.approx((truth[flagged].mean(), flagged[truth].mean()))


@pytest.mark.parametrize("word", ["not reviewed", "non-diagnostic", "no result", "not excluded", "no show"])
@pytest.mark.parametrize(("yes", "no"), [("yes", "no"), ("DR", "no DR"), ("malignant", "benign")])
def test_a_denial_is_not_taken_for_a_negative_finding(word, yes, no):
    columns = rows((30, yes, 0.9), (30, no, 0.1), (10, word, 0.9))
    if word in ("not excluded", "no show"):
        with pytest.raises(InputError, match="or that nobody knows"):
            measured(columns)
    else:
        assert measured(columns).specificity == 1


@pytest.mark.parametrize("top", [1, 100])
@pytest.mark.parametrize("cut", [0.3, 0.5, 0.8, 2])
@pytest.mark.parametrize("as_confidence", [False, True])
def test_the_models_own_decisions_set_the_threshold(top, cut, as_confidence):
    rng = np.random.default_rng(0)
    chance = rng.random(400).round(3) / (2 if cut == 2 and as_confidence else 1)
    label, flagged = rng.random(400) < chance, chance >= cut
    score = np.where(flagged | (not as_confidence), chance, 1 - chance) * top
    found = measured({"label": label * 1, "prediction": flagged * 1, "score": score})
    assert (found.sensitivity, found.specificity) == pytest.approx(
        (flagged[label].mean(), 1 - flagged[~label].mean())
    )
    assert found.auc == pytest.approx(roc_auc_score(label, chance))


def test_a_column_that_no_threshold_gives_gets_a_question():
    rng = np.random.default_rng(0)
    columns = {"label": [0, 1] * 50, "result": [0, 1] * 50, "score": rng.random(100)}
    with pytest.raises(InputError, match="agrees with every label, but no threshold"):
        measured(columns)
    del columns["result"]
    assert measured(columns).accuracy < 0.7


@pytest.mark.parametrize(("top", "first"), [(1, 0), (100, 0), (1, 1)])
def test_the_chances_of_grades_are_added_on_any_scale(top, first):
    chances = np.repeat([[0.2] * 5, [0.9, 0.1, 0, 0, 0]], 10, axis=0) * top
    columns = {"label": [3] * 10 + [0] * 10} | {f"prob_{k}": chances[:, k] for k in range(first, 5)}
    assert measured(columns, positive_from=2, threshold=top / 2).accuracy == 1


@pytest.mark.parametrize(
    ("header", "labels", "options"),
    [
        ("prob_normal", (1, 0), {"positive": 1}),
        ("score_class0", (1, 0), {}),
        ("prob_0", ("abnormal", "normal"), {}),
    ],
)
def test_a_header_that_denies_the_condition_turns_the_score_round(header, labels, options):
    found = measured(
        rows((10, labels[0], 0.1), (5, labels[0], 0.9), (10, labels[1], 0.9), score=header), **options
    )
    assert (found.sensitivity, found.specificity) == (pytest.approx(2 / 3), 1)


def test_codes_among_grades_and_scores_are_not_data():
    with pytest.raises(InputError, match="'8' .* a code for a missing value"):
        measured({"label": [0, 1, 2, 3, 4, 8] * 5, "score": 0.1}, positive_from=2)
    with pytest.raises(InputError, match="2 are -1 and 999"):
        measured({"label": [0, 1] * 10, "score": [-1, 999] + [0.1, 0.9] * 9}, threshold=0.5)
