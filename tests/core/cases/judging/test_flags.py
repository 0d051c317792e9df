import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import InputError, open_results, subgroup_performance
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.subgroups.analysis import analyse
from shiftwatch.core.checks.subgroups.verdict import banner


def cases(*blocks, columns=("label", "result", "score")):
    """Each block is a number of cases and their cells."""
    rows = [cells for number, *cells in blocks for _ in range(number)]
    return open_results(pd.DataFrame(rows, columns=columns[: len(rows[0])]), one_per_patient=True)


def measured(found, **options):
    return subgroup_performance(found, None, **options).set_index("metric").estimate


@pytest.mark.parametrize(
    ("yes", "no"), [("Yes", "No"), (1, 0), ("Refer", "No refer"), ("Detected", "Not detected")]
)
@pytest.mark.parametrize(
    ("ill", "well", "options"), [("malignant", "benign", {}), (3, 1, {"positive_from": 2})]
)
def test_decisions_alone_are_judged(yes, no, ill, well, options):
    blocks = [(15, ill, yes), (5, ill, no), (20, well, no), (3, well, "Error")] + [(5, 0, no)] * bool(options)
    found = measured(cases(*blocks), **options)
    assert (found.sensitivity, found.specificity) == (0.75, 1) and "auc" not in found


def test_a_decision_counts_before_the_score_and_the_score_where_it_is_blank():
    found = cases((10, 1, "no", 0.9), (10, 1, "yes", 0.9), (20, 1, "", 0.9), (10, 0, "no", 0.1))
    assert measured(found, threshold=0.5)[["sensitivity", "auc"]].tolist() == [0.75, 1]


def test_a_decision_that_nothing_explains_gets_a_question():
    found = cases((10, 1, "red"), (10, 0, "green"))
    with pytest.raises(InputError, match="results include 'red' and 'green'"):
        measured(found)
    assert measured(found, positive=[1, "red"], negative="green").accuracy == 1


@pytest.mark.parametrize(("blanks", "level"), [(1, "none"), (60, "unknown")])
def test_a_missing_result_is_counted_and_blocks_nothing(blanks, level):
    found = cases((200, 1, 0.9), (200, 0, 0.1), (blanks, 1, np.nan), columns=("label", "score"))
    result = analyse({"reference": found}, [], Task(), {"sensitivity": 0.9})
    assert (banner(result).level, result.sets[0].without_result) == (level, blanks)
    assert f"{blanks} of them positive (table rows 402" in " ".join([*result.notes, *result.gaps])
